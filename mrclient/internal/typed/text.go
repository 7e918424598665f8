package typed

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"unsafe"
)

// Text writes one type as text.
type Text[T any] struct {
	layout    layout
	separator string
	// byFmt is for a type with a String method, or one that has no layout.
	byFmt bool
}

// TextFor returns T's writer, which puts separator between a struct's fields.
func TextFor[T any](separator string) Text[T] {
	t := reflect.TypeFor[T]()
	l, err := layoutOf(t, false)
	return Text[T]{layout: l, separator: separator, byFmt: err != nil || t.Implements(reflect.TypeFor[fmt.Stringer]())}
}

// Empty reports whether T, like struct{}, has nothing to show.
func (t *Text[T]) Empty() bool { return !t.byFmt && len(t.layout) == 0 }

// Append adds v's text to dst.
func (t *Text[T]) Append(dst []byte, v *T) []byte {
	if t.byFmt {
		return fmt.Append(dst, *v)
	}
	return t.layout.appendText(dst, unsafe.Pointer(v), t.separator)
}

func (l layout) appendText(dst []byte, base unsafe.Pointer, separator string) []byte {
	for i := range l {
		if i > 0 {
			dst = append(dst, separator...)
		}
		p := unsafe.Add(base, l[i].offset)
		switch k := l[i].kind; k {
		case kindString, kindBytes:
			dst = append(dst, view(p)...)
		case kindByteArray:
			dst = append(dst, unsafe.Slice((*byte)(p), l[i].length)...)
		case kindBool:
			dst = strconv.AppendBool(dst, *(*bool)(p))
		case kindInt8, kindInt16, kindInt32, kindInt64:
			dst = strconv.AppendInt(dst, loadInt(k, p), 10)
		case kindUint8, kindUint16, kindUint32, kindUint64:
			dst = strconv.AppendUint(dst, loadUint(k, p), 10)
		case kindFloat32:
			dst = appendFloat(dst, float64(*(*float32)(p)), 32)
		case kindFloat64:
			dst = appendFloat(dst, *(*float64)(p), 64)
		}
	}
	return dst
}

// appendFloat keeps exponents for the extremes, as JSON does, so that a sum of
// money does not turn into 2.5e+07.
func appendFloat(dst []byte, value float64, bits int) []byte {
	format := byte('f')
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	return strconv.AppendFloat(dst, value, format, -1, bits)
}
