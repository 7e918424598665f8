package typed

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"
)

// The encoding of each field is prefix-free, and orders as its values do:
//
//   - An integer n from 0 to 119 is the byte 0x80+n. A larger one is 0xF7 plus
//     its number of bytes, and then those, big-endian. A negative n is the
//     complement of the encoding of -n-1.
//   - A float is its bits, big-endian, with the sign flipped if positive and
//     all flipped if negative.
//   - A string has 0xFF put after each zero byte, and ends with 0x00 0x01.
//   - A descending field is the complement of an ascending one.
//
// Readers take flip, which is 0xFF for a complemented field and else 0.
const (
	smallBase  = 0x80
	smallLimit = 120
	lengthBase = 0xF7
)

func (l layout) encode(dst []byte, base unsafe.Pointer) []byte {
	for i := range l {
		f, start := &l[i], len(dst)
		p := unsafe.Add(base, f.offset)
		switch f.kind {
		case kindInt64:
			dst = appendInt(dst, *(*int64)(p))
		case kindString, kindBytes:
			if f.bare {
				return append(dst, view(p)...)
			}
			dst = appendTerminated(dst, view(p))
		case kindByteArray:
			dst = append(dst, unsafe.Slice((*byte)(p), f.length)...)
		case kindInt8, kindInt16, kindInt32:
			dst = appendInt(dst, loadInt(f.kind, p))
		case kindBool, kindUint8, kindUint16, kindUint32, kindUint64:
			dst = appendUint(dst, loadUint(f.kind, p))
		case kindFloat32:
			raw := *(*uint32)(p)
			dst = binary.BigEndian.AppendUint32(dst, raw^(uint32(int32(raw)>>31)|1<<31))
		case kindFloat64:
			raw := *(*uint64)(p)
			dst = binary.BigEndian.AppendUint64(dst, raw^(uint64(int64(raw)>>63)|1<<63))
		}
		if f.descending {
			complement(dst[start:])
		}
	}
	return dst
}

func (l layout) decode(src []byte, base unsafe.Pointer, h *heap) {
	for i := range l {
		f, flip := &l[i], uint64(0)
		if f.descending {
			flip = math.MaxUint64
		}
		p := unsafe.Add(base, f.offset)
		switch f.kind {
		case kindInt64:
			*(*int64)(p), src = readInt(src, byte(flip))
		case kindString, kindBytes:
			var content []byte
			if f.bare {
				content = h.take(len(src))
				copy(content, src)
			} else {
				content, src = readTerminated(src, byte(flip), h)
			}
			if f.kind == kindString {
				*(*string)(p) = unsafe.String(unsafe.SliceData(content), len(content))
			} else {
				*(*[]byte)(p) = content
			}
		case kindByteArray:
			array := unsafe.Slice((*byte)(p), f.length)
			if src = src[copy(array, src):]; f.descending {
				complement(array)
			}
		case kindInt8, kindInt16, kindInt32:
			var value int64
			value, src = readInt(src, byte(flip))
			store(f.kind, p, uint64(value))
		case kindBool, kindUint8, kindUint16, kindUint32, kindUint64:
			var value uint64
			value, src = readUint(src, byte(flip))
			store(f.kind, p, value)
		case kindFloat32:
			raw := binary.BigEndian.Uint32(src) ^ uint32(flip)
			*(*uint32)(p), src = raw^(uint32(int32(^raw)>>31)|1<<31), src[4:]
		case kindFloat64:
			raw := binary.BigEndian.Uint64(src) ^ flip
			*(*uint64)(p), src = raw^(uint64(int64(^raw)>>63)|1<<63), src[8:]
		}
	}
}

func loadInt(k kind, p unsafe.Pointer) int64 {
	switch k {
	case kindInt8:
		return int64(*(*int8)(p))
	case kindInt16:
		return int64(*(*int16)(p))
	case kindInt32:
		return int64(*(*int32)(p))
	default:
		return *(*int64)(p)
	}
}

func loadUint(k kind, p unsafe.Pointer) uint64 {
	switch k {
	case kindBool, kindUint8:
		return uint64(*(*uint8)(p))
	case kindUint16:
		return uint64(*(*uint16)(p))
	case kindUint32:
		return uint64(*(*uint32)(p))
	default:
		return *(*uint64)(p)
	}
}

func store(k kind, p unsafe.Pointer, value uint64) {
	switch k {
	case kindBool, kindInt8, kindUint8:
		*(*uint8)(p) = uint8(value)
	case kindInt16, kindUint16:
		*(*uint16)(p) = uint16(value)
	case kindInt32, kindUint32:
		*(*uint32)(p) = uint32(value)
	default:
		*(*uint64)(p) = value
	}
}

func appendUint(dst []byte, value uint64) []byte {
	if value < smallLimit {
		return append(dst, smallBase+byte(value))
	}
	length := (bits.Len64(value) + 7) / 8
	dst = binary.BigEndian.AppendUint64(append(dst, lengthBase+byte(length)), value<<(64-8*length))
	return dst[:len(dst)-8+length]
}

func appendInt(dst []byte, value int64) []byte {
	if value >= 0 {
		return appendUint(dst, uint64(value))
	}
	start := len(dst)
	dst = appendUint(dst, uint64(^value))
	complement(dst[start:])
	return dst
}

func readUint(src []byte, flip byte) (value uint64, rest []byte) {
	first := src[0] ^ flip
	if first <= lengthBase {
		return uint64(first - smallBase), src[1:]
	}
	end := 1 + int(first-lengthBase)
	for _, b := range src[1:end] {
		value = value<<8 | uint64(b^flip)
	}
	return value, src[end:]
}

func readInt(src []byte, flip byte) (int64, []byte) {
	if src[0]^flip >= smallBase {
		value, rest := readUint(src, flip)
		return int64(value), rest
	}
	value, rest := readUint(src, ^flip)
	return ^int64(value), rest
}

func appendTerminated(dst, content []byte) []byte {
	for {
		zero := bytes.IndexByte(content, 0)
		if zero < 0 {
			return append(append(dst, content...), 0x00, 0x01)
		}
		dst, content = append(append(dst, content[:zero]...), 0x00, 0xFF), content[zero+1:]
	}
}

func readTerminated(src []byte, flip byte, h *heap) (content, rest []byte) {
	end, zeros := bytes.IndexByte(src, flip), 0
	for src[end+1]^flip == 0xFF {
		end += 2 + bytes.IndexByte(src[end+2:], flip)
		zeros++
	}
	content = h.take(end - zeros)
	if zeros == 0 {
		copy(content, src)
	} else {
		for to, from := 0, 0; from < end; to, from = to+1, from+1 {
			if content[to] = src[from]; src[from] == flip {
				from++
			}
		}
	}
	if flip != 0 {
		complement(content)
	}
	return content, src[end+2:]
}

func complement(encoded []byte) {
	for i := range encoded {
		encoded[i] ^= 0xFF
	}
}
