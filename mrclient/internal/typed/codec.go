package typed

import (
	"reflect"
	"slices"
	"unsafe"
)

// Codec encodes and decodes one type. It keeps buffers, so each attempt takes
// a Clone, and uses it from one goroutine.
type Codec[T any] struct {
	layout layout
	// plain says that a T is just one string or []byte, which is its own encoding.
	plain   bool
	lends   bool
	scratch []byte
	heap    heap
}

// For returns T's codec, or says which part of T has none.
func For[T any](descending bool) (*Codec[T], error) {
	l, err := layoutOf(reflect.TypeFor[T](), descending)
	return &Codec[T]{layout: l, plain: len(l) == 1 && l[0].bare && l[0].offset == 0}, err
}

// Clone returns the same codec with buffers of its own.
func (c *Codec[T]) Clone() *Codec[T] { return &Codec[T]{layout: c.layout, plain: c.plain} }

// Lend lets Decode share its argument's bytes where that saves a copy, for a
// caller that keeps nothing. A type of the author's is still copied, since its
// methods might.
func (c *Codec[T]) Lend() {
	switch any(new(T)).(type) {
	case *string, *[]byte:
		c.lends = c.plain
	}
}

// PointerFree reports whether a T lies wholly within its own bytes.
func (c *Codec[T]) PointerFree() bool { return !slices.ContainsFunc(c.layout, field.isSequence) }

// Encode returns v's bytes, which are valid until the next call and must not
// be changed.
func (c *Codec[T]) Encode(v *T) []byte {
	if c.plain {
		// This is view, which Go would not inline into the package that instantiates T.
		text := *(*string)(unsafe.Pointer(v))
		return unsafe.Slice(unsafe.StringData(text), len(text))
	}
	if len(c.layout) > 0 {
		c.scratch = c.layout.encode(c.scratch[:0], unsafe.Pointer(v))
	}
	return c.scratch
}

// Decode is the inverse of Encode. The result shares nothing with encoded and
// is safe to keep.
func (c *Codec[T]) Decode(encoded []byte) (v T) {
	if c.lends {
		return *(*T)(unsafe.Pointer(&encoded)) // a string's header is the start of a slice's
	}
	if len(c.layout) > 0 {
		c.layout.decode(encoded, unsafe.Pointer(&v), &c.heap)
	}
	return v
}

// Hash gives the hash that Hadoop partitions by: LongWritable's and
// IntWritable's for an integer, and Text's, of the encoding, for all else.
func (c *Codec[T]) Hash(encoded []byte) int32 {
	if len(c.layout) == 1 && !c.layout[0].descending {
		switch c.layout[0].kind {
		case kindInt8, kindInt16, kindInt32, kindInt64:
			value, _ := readInt(encoded, 0)
			return int32(value)
		case kindUint8, kindUint16, kindUint32, kindUint64:
			value, _ := readUint(encoded, 0)
			return int32(value)
		}
	}
	return TextHash(encoded)
}

// TextHash is the hashCode of Hadoop's Text.
func TextHash(text []byte) int32 {
	hash := int32(1)
	for ; len(text) >= 4; text = text[4:] {
		// Four steps at once, so that the multiplications do not wait for each other.
		hash = hash*(31*31*31*31) + int32(int8(text[0]))*(31*31*31) + int32(int8(text[1]))*(31*31) +
			int32(int8(text[2]))*31 + int32(int8(text[3]))
	}
	for _, b := range text {
		hash = hash*31 + int32(int8(b))
	}
	return hash
}

// view reads a string or a []byte, whose headers start alike.
func view(p unsafe.Pointer) []byte {
	text := *(*string)(p)
	return unsafe.Slice(unsafe.StringData(text), len(text))
}
