// Package bzip2 reads bzip2 files from any block on.
//
// Blocks are independent and each starts with a magic number, but at any bit
// of a byte, and nothing records their lengths. The reader takes the bits from
// one magic number to the next, dresses them as a stream of one block, and has
// the standard library expand that. Compressed data can hold a magic number by
// chance; the block's checksum tells such a false start or end from a true one.
package bzip2

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"math"
	"math/bits"
)

const (
	headerBits = 32
	// maxBlockBits is 900,000 symbols at the longest code, and their tables.
	maxBlockBits = 900_000*20 + 1<<20
	// maxFalseEnds bounds the work that a damaged block costs.
	maxFalseEnds = 4
)

var (
	errHeader    = errors.New("invalid header")
	errNoBlock   = errors.New("a block is missing its start or its end")
	errStreamSum = errors.New("a stream's checksum does not match its blocks")
)

// Reader expands blocks in order, across joined streams, to the end of the file.
type Reader struct {
	stored window
	next   int64 // bit at which the next header, block or stream end starts
	state  state
	level  byte // the digit in the stream's header, which bounds its blocks
	// sum is the stream's checksum so far; it is whole if its header was read.
	sum        uint32
	sumIsWhole bool

	rangeEnd int64 // in bits
	expanded int64
	boundary int64

	dressed []byte
	block   bytes.Buffer
	err     error
}

type state int

const (
	seekingBlock state = iota
	beforeHeader
	inStream
)

// NewReader reads a whole file.
func NewReader(file io.Reader) *Reader { return NewRangeReader(file, 0, math.MaxInt64/8) }

// NewRangeReader reads from the first block that starts at or after the byte
// at offset, which is where file stands. It reads nothing if offset is not 0
// and no block starts before end; otherwise it goes on past end (see Boundary).
//
// A damaged first block looks like a false start and is passed over. So that
// the damage is found, whoever reads the range before must read past its Boundary.
func NewRangeReader(file io.Reader, offset, end int64) *Reader {
	r := &Reader{
		stored: window{source: file, start: offset},
		next:   offset * 8, rangeEnd: min(end, math.MaxInt64/8) * 8,
		level: '9', boundary: math.MaxInt64,
	}
	if offset == 0 {
		r.state = beforeHeader
	}
	return r
}

// Boundary is how many of the expanded bytes come from blocks that start in
// the range. It is math.MaxInt64 until a byte of a later block has been read.
func (r *Reader) Boundary() int64 { return r.boundary }

// Read returns bytes of one block at most, and only after its checksum has passed.
func (r *Reader) Read(p []byte) (int, error) {
	for r.err == nil && r.block.Len() == 0 {
		switch r.state {
		case seekingBlock:
			r.err = r.seekBlock()
		case beforeHeader:
			r.err = r.readHeader()
		case inStream:
			r.err = r.readBlockOrEnd()
		}
	}
	if r.err != nil {
		return 0, r.err
	}
	return r.block.Read(p)
}

func (r *Reader) seekBlock() error {
	limit := min(r.rangeEnd, r.next+maxBlockBits)
	at, found := r.stored.findMagic(r.next, limit)
	switch {
	case found:
		r.next = at
		if r.stored.bits(at, magicBits) == blockMagic && r.readBlock() == nil {
			r.state = inStream
			return nil
		}
		r.block.Reset()
		r.next = at + 1
	case !r.stored.has(limit + magicBits):
		return r.stored.err
	case limit == r.rangeEnd:
		return io.EOF
	default:
		r.next = limit
	}
	r.stored.forget(r.next)
	return nil
}

func (r *Reader) readHeader() error {
	if !r.stored.has(r.next + 1) {
		return r.stored.err
	}
	if !r.stored.has(r.next + headerBits) {
		return r.stored.shortfall()
	}
	header := r.stored.bits(r.next, headerBits)
	r.level = byte(header)
	if header>>8 != 'B'<<16|'Z'<<8|'h' || r.level < '1' || r.level > '9' {
		return errHeader
	}
	r.next += headerBits
	r.state, r.sum, r.sumIsWhole = inStream, 0, true
	return nil
}

func (r *Reader) readBlockOrEnd() error {
	r.stored.forget(r.next)
	if !r.stored.has(r.next + magicBits + crcBits) {
		return r.stored.shortfall()
	}
	switch r.stored.bits(r.next, magicBits) {
	case blockMagic:
		return r.readBlock()
	case endMagic:
		if r.sumIsWhole && r.sum != uint32(r.stored.bits(r.next+magicBits, crcBits)) {
			return errStreamSum
		}
		r.next = (r.next + magicBits + crcBits + 7) / 8 * 8
		r.state = beforeHeader
		return nil
	}
	return errNoBlock
}

// readBlock expands the block at r.next, and moves on if it is sound.
func (r *Reader) readBlock() error {
	start := r.next
	end := start + magicBits + crcBits
	var damage error
	for range maxFalseEnds + 1 {
		var found bool
		if end, found = r.stored.findMagic(end+1, start+maxBlockBits); !found {
			break
		}
		sum := uint32(r.stored.bits(start+magicBits, crcBits))
		if damage = r.expand(start, end, sum); damage != nil {
			continue
		}
		if start >= r.rangeEnd {
			r.boundary = min(r.boundary, r.expanded)
		}
		r.expanded += int64(r.block.Len())
		r.next, r.sum = end, bits.RotateLeft32(r.sum, 1)^sum
		return nil
	}
	switch {
	case damage != nil:
		return damage
	case r.stored.err != nil:
		return r.stored.shortfall()
	}
	return errNoBlock
}

func (r *Reader) expand(start, end int64, sum uint32) error {
	stream := bitWriter{data: append(r.dressed[:0], 'B', 'Z', 'h', r.level)}
	for at := start; at < end; at += 56 {
		count := uint(min(56, end-at))
		stream.write(r.stored.bits(at, count), count)
	}
	stream.write(endMagic, magicBits)
	stream.write(uint64(sum), crcBits) // the checksum of one block is its stream's too
	r.dressed = stream.finish()

	r.block.Reset()
	_, err := r.block.ReadFrom(bzip2.NewReader(bytes.NewReader(r.dressed)))
	return err
}
