package pipe

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"sync/atomic"
	"time"
)

// linger is how long, in all, the children that a program leaves behind may
// keep us waiting for output. A loop that reports a status never stops by itself.
const linger = time.Second

// ErrLongLine is a line of output beyond Config.MaxLine.
var ErrLongLine = errors.New("a line is too long")

// Lines cuts a block at each LF, CRLF or CR, as Hadoop does.
func Lines(block []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		anyCR := bytes.IndexByte(block, '\r') >= 0
		for rest := block; len(rest) > 0; {
			var end int
			if anyCR {
				end = bytes.IndexAny(rest, "\r\n")
			} else {
				end = bytes.IndexByte(rest, '\n')
			}
			line := rest
			switch {
			case end < 0:
				rest = nil
			case anyCR && bytes.HasPrefix(rest[end:], []byte("\r\n")):
				line, rest = rest[:end], rest[end+2:]
			default:
				line, rest = rest[:end], rest[end+1:]
			}
			if !yield(line) {
				return
			}
		}
	}
}

// blockReader lends a pipe's content, as blocks of whole lines, to another goroutine.
type blockReader struct {
	file     *os.File
	blocks   chan []byte
	returned chan struct{}
	// err is set before blocks is closed.
	err error
	// orphaned says that the program has exited, and waited how long reads have taken since.
	orphaned atomic.Bool
	waited   time.Duration
	// abandoned says that reading stopped while a child still held the pipe.
	abandoned bool
	// ended belongs to the other goroutine.
	ended bool
}

func newBlockReader(file *os.File) *blockReader {
	return &blockReader{file: file, blocks: make(chan []byte), returned: make(chan struct{}, 1)}
}

// run reads to the end. With breakLong, a line beyond maxLine is broken instead of refused.
func (r *blockReader) run(maxLine int, breakLong bool, stop <-chan struct{}) {
	defer close(r.blocks)
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, min(pipeSize, maxLine+len("\r\n"))), maxLine+len("\r\n"))
	searched := 0
	scanner.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		// A last CR may be half of a CRLF.
		settled := bytes.TrimSuffix(data, []byte("\r"))
		end := searched + bytes.LastIndexAny(settled[searched:], "\r\n") + 1
		if end == searched {
			end = 0
		}
		if atEnd || end == 0 && breakLong && len(data) > maxLine {
			end = len(data)
		}
		if searched = max(len(settled)-end, 0); end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	for scanner.Scan() {
		select {
		case r.blocks <- scanner.Bytes():
		case <-stop:
			return
		}
		select {
		case <-r.returned:
		case <-stop:
			return
		}
	}
	if r.err = scanner.Err(); errors.Is(r.err, bufio.ErrTooLong) {
		r.err = ErrLongLine
	}
}

// windDown limits further waiting to linger.
func (r *blockReader) windDown() {
	r.orphaned.Store(true)
	_ = r.file.SetReadDeadline(time.Now()) // wakes Read, which sets its own
}

// Read gives up only when it has emptied the pipe since the program's exit, and
// counts only short waits, so that neither a slow consumer nor a stalled host loses output.
func (r *blockReader) Read(buffer []byte) (int, error) {
	const step = linger / 10
	for !r.orphaned.Load() {
		if n, err := r.file.Read(buffer); !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	for !r.abandoned {
		began := time.Now()
		_ = r.file.SetReadDeadline(began.Add(step)) // the read reports a closed file
		n, err := r.file.Read(buffer)
		if n < len(buffer) {
			r.waited += min(time.Since(began), step)
			r.abandoned = r.waited >= linger
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	return 0, io.EOF
}

// next is nil once the end has been delivered, which takes it out of a select.
func (r *blockReader) next() <-chan []byte {
	if r.ended {
		return nil
	}
	return r.blocks
}

// deliver acts on a receive from next.
func (r *blockReader) deliver(block []byte, ok bool, take func([]byte) error) error {
	if !ok {
		r.ended = true
		return r.err
	}
	err := take(block)
	r.returned <- struct{}{}
	return err
}
