package pipe

import (
	"bytes"
	"errors"
	"iter"
	"slices"
)

// firstBufferSize suits a program that has little to say. The buffer grows for the others.
const firstBufferSize = 4 << 10

// ErrLongLine is a line of output beyond Config.MaxLine.
var ErrLongLine = errors.New("a line is too long")

// Lines cuts a block at each LF, CRLF or CR, as Hadoop does.
func Lines(block []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		cr, lf := -1, -1
		for start := 0; start < len(block); {
			if cr < start {
				cr = find(block, start, '\r')
			}
			if lf < start {
				lf = find(block, start, '\n')
			}
			end := min(cr, lf)
			if !yield(block[start:end]) {
				return
			}
			if start = end + 1; lf == start {
				start++
			}
		}
	}
}

// find gives the length of block if there is no such byte.
func find(block []byte, start int, b byte) int {
	if at := bytes.IndexByte(block[start:], b); at >= 0 {
		return start + at
	}
	return len(block)
}

// lineBuffer gathers a program's output, and lends it to take in blocks of whole lines.
type lineBuffer struct {
	take    func(block []byte) error
	maxLine int
	// breakLong breaks a line beyond maxLine instead of refusing it.
	breakLong bool
	// data is an unfinished line.
	data []byte
	// busy says that the last read filled its room.
	busy bool
}

// room is where to read to. It is never empty.
func (b *lineBuffer) room() []byte {
	if size := cap(b.data); len(b.data) == size || b.busy && size < pipeSize {
		b.data = slices.Grow(b.data, max(2*size, firstBufferSize)-len(b.data))
	}
	return b.data[len(b.data):min(cap(b.data), b.limit())]
}

func (b *lineBuffer) limit() int { return b.maxLine + len("\r\n") }

// add acts on n bytes that were read into room.
func (b *lineBuffer) add(n int) error {
	// A last CR may be half of a CRLF, so it waits for the next byte.
	searched := max(len(b.data)-1, 0)
	b.data = b.data[:len(b.data)+n]
	b.busy = len(b.data) == min(cap(b.data), b.limit())
	switch at := bytes.LastIndexAny(bytes.TrimSuffix(b.data[searched:], []byte("\r")), "\r\n"); {
	case at >= 0:
		return b.deliver(searched + at + 1)
	case len(b.data) < b.limit():
		return nil
	case b.breakLong:
		return b.flush()
	}
	return ErrLongLine
}

// flush takes what is left for a line.
func (b *lineBuffer) flush() error {
	if len(b.data) == 0 {
		return nil
	}
	return b.deliver(len(b.data))
}

func (b *lineBuffer) deliver(end int) error {
	err := b.take(b.data[:end])
	b.data = append(b.data[:0], b.data[end:]...)
	return err
}
