// Package writable reads and writes the primitives of Hadoop's Writable
// format, which credentials, shuffle headers and SequenceFiles are made of.
package writable

import (
	"errors"
	"fmt"
	"io"
	"math/bits"
)

// Reader is what text is read from: a bufio.Reader or a bytes.Reader.
type Reader interface {
	io.Reader
	io.ByteReader
}

// A number from smallest to 127 is its own byte. Any other has a marker, less
// its count of bytes, before its big-endian magnitude.
const (
	smallest       = -112
	positiveMarker = -112
	negativeMarker = -120
)

// AppendVLong appends value as a VLong, which is also how a VInt is written.
func AppendVLong(dst []byte, value int64) []byte {
	if value >= smallest && value <= 127 {
		return append(dst, byte(value))
	}
	marker := positiveMarker
	if value < 0 {
		value, marker = ^value, negativeMarker
	}
	size := (bits.Len64(uint64(value)) + 7) / 8
	dst = append(dst, byte(marker-size))
	for shift := 8 * (size - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(value>>shift))
	}
	return dst
}

// ReadVLong reads a VLong or a VInt. The error is io.EOF only if the input
// ends before the first byte.
func ReadVLong(r io.ByteReader) (int64, error) {
	var encoded [9]byte
	for size := 1; ; size++ {
		b, err := r.ReadByte()
		if err != nil && size > 1 {
			err = cutShort(err)
		}
		if err != nil {
			return 0, err
		}
		encoded[size-1] = b
		if value, _, whole := CutVLong(encoded[:size]); whole {
			return value, nil
		}
	}
}

// CutVLong reads the VLong that data starts with, if all of it is there.
func CutVLong(data []byte) (value int64, rest []byte, ok bool) {
	if len(data) == 0 {
		return 0, nil, false
	}
	first := int(int8(data[0]))
	if first >= smallest {
		return int64(first), data[1:], true
	}
	end, flip := 1+positiveMarker-first, int64(0)
	if first < negativeMarker {
		end, flip = 1+negativeMarker-first, -1
	}
	if len(data) < end {
		return 0, nil, false
	}
	for _, b := range data[1:end] {
		value = value<<8 | int64(b)
	}
	return value ^ flip, data[end:], true
}

// AppendText appends text after its length.
func AppendText(dst []byte, text string) []byte {
	return append(AppendVLong(dst, int64(len(text))), text...)
}

// AppendBytes appends data after its length.
func AppendBytes(dst, data []byte) []byte {
	return append(AppendVLong(dst, int64(len(data))), data...)
}

// ReadText reads what AppendText wrote, and refuses more than maxLength bytes.
func ReadText(r Reader, maxLength int) (string, error) {
	data, err := ReadBytes(r, maxLength)
	return string(data), err
}

// ReadBytes reads what AppendBytes wrote, and refuses more than maxLength
// bytes. The error is io.EOF only if the input ends before the first byte.
func ReadBytes(r Reader, maxLength int) ([]byte, error) {
	length, err := ReadVLong(r)
	if err != nil {
		return nil, err
	}
	if length < 0 || length > int64(maxLength) {
		return nil, fmt.Errorf("a length of %d is not between 0 and %d", length, maxLength)
	}
	data := make([]byte, length)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, cutShort(err)
	}
	return data, nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
