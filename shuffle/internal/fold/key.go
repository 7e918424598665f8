package fold

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// packedKey is a key as a slot holds it. Up to maxInline bytes lie in it,
// little-endian, with their count plus one in the top byte, so that no key is
// all zeros. For a longer key, low is its hash, and high is longTag over the
// place where its bytes are kept.
type packedKey struct{ low, high uint64 }

const (
	maxInline = 15
	longTag   = 0xFF << 56
	pageSize  = 4096
)

func (k packedKey) isLong() bool { return k.high >= longTag }

// inlineMasks[n] keeps the first n of sixteen bytes.
var inlineMasks = func() (masks [maxInline + 1]packedKey) {
	for n := range masks {
		masks[n] = packedKey{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// canOverread reports whether key is short, not empty, and starts at least
// sixteen bytes before the end of a page, so that reading sixteen cannot fault.
func canOverread(key string) bool {
	return uint(len(key)-1) < maxInline && uintptr(unsafe.Pointer(unsafe.StringData(key)))%pageSize <= pageSize-16
}

// packByOverread packs a key without branching on its length, which words
// would mispredict. The extra bytes are masked away, so the checks that would
// object to reading them are off.
//
//go:nocheckptr
//go:norace
func packByOverread(key string) packedKey {
	raw := (*[2]uint64)(unsafe.Pointer(unsafe.StringData(key)))
	mask := &inlineMasks[len(key)&maxInline]
	return packedKey{raw[0] & mask.low, raw[1]&mask.high | uint64(len(key)+1)<<56}
}

func packByCopy(key string) packedKey {
	var raw [16]byte
	raw[15] = byte(copy(raw[:], key) + 1)
	return packedKey{binary.LittleEndian.Uint64(raw[:]), binary.LittleEndian.Uint64(raw[8:])}
}

func (k packedKey) unpack(into *[16]byte) []byte {
	binary.LittleEndian.PutUint64(into[:], k.low)
	binary.LittleEndian.PutUint64(into[8:], k.high)
	return into[:into[15]-1]
}

// mix hashes an inline key. Its high bits choose the slot.
func (k packedKey) mix() uint64 {
	high, low := bits.Mul64(k.low^0xA0761D6478BD642F, k.high^0xE7037ED1A0B428DB)
	return (high ^ low) * 0x9E3779B97F4A7C15
}

func (k packedKey) hash() uint64 {
	if k.isLong() {
		return k.low
	}
	return k.mix()
}
