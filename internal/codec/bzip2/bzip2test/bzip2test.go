// Package bzip2test writes valid bzip2 with blocks as small as a test likes.
// It is slow and hardly compresses.
package bzip2test

import (
	"bytes"
	"math/bits"
	"slices"
)

// Stream returns one stream with a block for each piece that is not empty.
func Stream(pieces ...[]byte) []byte {
	var w writer
	w.write('B'<<24|'Z'<<16|'h'<<8|'1', 32)
	var streamSum uint32
	for _, piece := range pieces {
		if len(piece) > 0 {
			w.block(piece)
			streamSum = bits.RotateLeft32(streamSum, 1) ^ checksum(piece)
		}
	}
	w.write(0x177245385090, 48)
	w.write(uint64(streamSum), 32)
	return w.data
}

type writer struct {
	data  []byte
	count int
}

func (w *writer) write(value uint64, width int) {
	for bit := width - 1; bit >= 0; bit-- {
		if w.count%8 == 0 {
			w.data = append(w.data, 0)
		}
		w.data[w.count/8] |= byte(value>>bit&1) << (7 - w.count%8)
		w.count++
	}
}

func (w *writer) block(piece []byte) {
	column, origin := burrowsWheeler(shortenRuns(piece))
	alphabet := slices.Compact(slices.Sorted(slices.Values(column)))
	w.write(0x314159265359, 48)
	w.write(uint64(checksum(piece)), 32)
	w.write(uint64(origin), 1+24) // after the bit that says "not randomised"
	w.alphabet(alphabet)

	// Two equal Huffman tables, whose codes count up through two lengths.
	symbolCount := len(alphabet) + 2
	width := bits.Len(uint(symbolCount - 1))
	short := 1<<width - symbolCount
	symbols := moveToFront(column, alphabet)
	selectors := (len(symbols) + 49) / 50
	w.write(2, 3)
	w.write(uint64(selectors), 15)
	w.write(0, selectors)
	for range 2 {
		w.write(uint64(width-1), 5)
		for symbol := range symbolCount {
			if symbol == short {
				w.write(0b10, 2)
			}
			w.write(0, 1)
		}
	}
	for _, symbol := range symbols {
		if symbol < short {
			w.write(uint64(symbol), width-1)
		} else {
			w.write(uint64(symbol+short), width)
		}
	}
}

func (w *writer) alphabet(used []byte) {
	var rows [16]uint64
	for _, b := range used {
		rows[b/16] |= 0x8000 >> (b % 16)
	}
	for _, row := range rows {
		w.write(min(row, 1), 1)
	}
	for _, row := range rows {
		if row != 0 {
			w.write(row, 16)
		}
	}
}

// shortenRuns follows four equal bytes with the count of further ones.
func shortenRuns(text []byte) (out []byte) {
	for len(text) > 0 {
		run := 1
		for run < min(len(text), 255) && text[run] == text[0] {
			run++
		}
		if out = append(out, text[:min(run, 4)]...); run >= 4 {
			out = append(out, byte(run-4))
		}
		text = text[run:]
	}
	return out
}

func burrowsWheeler(text []byte) (column []byte, origin int) {
	twice := slices.Concat(text, text)
	rotations := make([][]byte, len(text))
	for i := range text {
		rotations[i] = twice[i : i+len(text)]
	}
	slices.SortFunc(rotations, bytes.Compare)
	for _, rotation := range rotations {
		column = append(column, rotation[len(text)-1])
	}
	origin, _ = slices.BinarySearchFunc(rotations, text, bytes.Compare)
	return column, origin
}

// moveToFront writes runs of rank 0 in symbols 0 and 1, other ranks as rank+1, and then the end symbol.
func moveToFront(column, alphabet []byte) (symbols []int) {
	recent, zeros := slices.Clone(alphabet), 0
	endRun := func() {
		for ; zeros > 0; zeros = (zeros - 1) / 2 {
			symbols = append(symbols, (zeros-1)%2)
		}
	}
	for _, b := range column {
		rank := bytes.IndexByte(recent, b)
		if rank == 0 {
			zeros++
			continue
		}
		endRun()
		symbols = append(symbols, rank+1)
		copy(recent[1:], recent[:rank])
		recent[0] = b
	}
	endRun()
	return append(symbols, len(alphabet)+1)
}

func checksum(text []byte) uint32 {
	sum := ^uint32(0)
	for _, b := range text {
		sum ^= uint32(b) << 24
		for range 8 {
			sum = sum<<1 ^ sum>>31*0x04c11db7
		}
	}
	return ^sum
}
