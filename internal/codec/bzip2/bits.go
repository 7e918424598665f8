package bzip2

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// The 48-bit numbers that start a block and end a stream, at any bit of a byte.
const (
	blockMagic = 0x314159265359
	endMagic   = 0x177245385090
	magicBits  = 48
	crcBits    = 32
)

// window holds a stretch of a file, addressed in bits from the file's start.
type window struct {
	source io.Reader
	start  int64 // of data, in bytes
	data   []byte
	err    error // why data cannot grow
}

// has reads on until the window holds every bit before end, if the file does.
func (w *window) has(end int64) bool {
	for (w.start+int64(len(w.data)))*8 < end {
		if w.err != nil {
			return false
		}
		w.data = slices.Grow(w.data, 16<<10)
		var n int
		n, w.err = w.source.Read(w.data[len(w.data):cap(w.data)])
		w.data = w.data[:len(w.data)+n]
	}
	return true
}

// shortfall explains why has was false.
func (w *window) shortfall() error {
	if errors.Is(w.err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return w.err
}

// forget drops the bytes before a bit that the window holds.
func (w *window) forget(before int64) {
	w.data = w.data[before/8-w.start:]
	w.start = before / 8
}

// bits returns up to 56 bits that the window holds.
func (w *window) bits(at int64, count uint) uint64 {
	var word [8]byte
	copy(word[:], w.data[at/8-w.start:])
	return binary.BigEndian.Uint64(word[:]) << (at % 8) >> (64 - count)
}

// findMagic returns the first bit in [from, to) at which either magic number starts.
func (w *window) findMagic(from, to int64) (int64, bool) {
	for at := from; at < to && w.has(at+magicBits); {
		// Only a byte that a magic number could cover needs a look bit by bit.
		rest := w.data[at/8-w.start+1:]
		if skipped := slices.IndexFunc(rest, func(b byte) bool { return secondBytes[b] }); skipped != 0 {
			if skipped < 0 {
				skipped = len(rest)
			}
			at = (at/8 + int64(skipped)) * 8
			continue
		}
		if magic := w.bits(at, magicBits); magic == blockMagic || magic == endMagic {
			return at, true
		}
		at++
	}
	return 0, false
}

// secondBytes marks the values of the byte after the one in which a magic number starts.
var secondBytes = func() (marks [256]bool) {
	for shift := range 8 {
		marks[byte(uint64(blockMagic)>>(32+shift))] = true
		marks[byte(uint64(endMagic)>>(32+shift))] = true
	}
	return marks
}()

// bitWriter appends bits to a slice, most significant first.
type bitWriter struct {
	data    []byte
	pending uint64
	count   uint // of pending bits, under 8 between calls
}

// write appends up to 56 bits.
func (w *bitWriter) write(bits uint64, count uint) {
	w.pending = w.pending<<count | bits
	for w.count += count; w.count >= 8; w.count -= 8 {
		w.data = append(w.data, byte(w.pending>>(w.count-8)))
	}
}

// finish pads the last byte with zeros.
func (w *bitWriter) finish() []byte {
	w.write(0, (8-w.count)%8)
	return w.data
}
