package typed

import (
	"bytes"
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"unsafe"
)

// Text writes one type as text, from one goroutine.
type Text[T any] struct {
	layout    layout
	separator []byte
	// endsLine lets the last field hold the separator.
	endsLine bool
	// byMethod is for a type that writes itself. It is called on held, so that
	// a record need not move to the heap.
	byMethod func(dst []byte) ([]byte, error)
	held     T
}

// TextFor returns T's writer, which puts separator between a struct's fields,
// or says that T has no plain text. endsLine says that nothing follows a T.
func TextFor[T any](separator string, endsLine bool) (*Text[T], error) {
	text, t := &Text[T]{separator: []byte(separator), endsLine: endsLine}, reflect.TypeFor[T]()
	receiver, methods := func() any { return &text.held }, reflect.PointerTo(t)
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface {
		receiver, methods = func() any { return text.held }, t
	}
	if text.byMethod = textMethod(methods, receiver); text.byMethod != nil {
		return text, CheckEmbedded(t, func(embedded reflect.Type) bool { return textMethod(embedded, nil) != nil })
	}
	var err error
	if text.layout, err = layoutOf(t, false); err != nil {
		return text, fmt.Errorf("text output cannot show a %s, which is not a string, []byte, number or boolean, or a struct or array of those: "+
			"use JSONLinesOutput, or give the type a String method", t)
	}
	return text, nil
}

// CheckEmbedded refuses a struct that may have the method that writes it from
// one of several fields, so that the others would be left out.
func CheckEmbedded(t reflect.Type, writesItself func(reflect.Type) bool) error {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t.NumField() < 2 {
		return nil
	}
	for member := range t.Fields() {
		if member.Anonymous && (writesItself(member.Type) || writesItself(reflect.PointerTo(member.Type))) {
			return fmt.Errorf("%s embeds %s, whose methods would write that field alone: give the field a name", t, member.Type)
		}
	}
	return nil
}

func textMethod(methods reflect.Type, receiver func() any) func(dst []byte) ([]byte, error) {
	switch {
	case methods.Implements(reflect.TypeFor[encoding.TextAppender]()):
		return func(dst []byte) ([]byte, error) { return receiver().(encoding.TextAppender).AppendText(dst) }
	case methods.Implements(reflect.TypeFor[fmt.Stringer]()):
		return func(dst []byte) ([]byte, error) { return append(dst, receiver().(fmt.Stringer).String()...), nil }
	case methods.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return func(dst []byte) ([]byte, error) {
			text, err := receiver().(encoding.TextMarshaler).MarshalText()
			return append(dst, text...), err
		}
	}
	return nil
}

// Empty reports whether T, like struct{}, has nothing to show.
func (t *Text[T]) Empty() bool { return t.byMethod == nil && len(t.layout) == 0 }

// Append adds v's text to dst. It refuses a struct whose fields could not be
// told apart again.
func (t *Text[T]) Append(dst []byte, v *T) ([]byte, error) {
	if t.byMethod != nil {
		t.held = *v
		return t.byMethod(dst)
	}
	if len(t.layout) == 1 {
		return t.layout[0].appendText(dst, unsafe.Pointer(v)), nil
	}
	for i := range t.layout {
		if i > 0 {
			dst = append(dst, t.separator...)
		}
		f, start := &t.layout[i], len(dst)
		if dst = f.appendText(dst, unsafe.Pointer(v)); f.isSequence() || f.kind == kindByteArray {
			if err := t.checkField(dst[start:], i == len(t.layout)-1); err != nil {
				return dst, err
			}
		}
	}
	return dst, nil
}

func (t *Text[T]) checkField(text []byte, last bool) error {
	var fault string
	switch {
	case bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0:
		fault = "a line end"
	case len(t.separator) > 0 && (!last || !t.endsLine) && bytes.Contains(text, t.separator):
		fault = fmt.Sprintf("the separator %q", t.separator)
	default:
		return nil
	}
	return fmt.Errorf("the field %.100q of a %s holds %s, so its line could not be read back", text, reflect.TypeFor[T](), fault)
}

// Describe shows v in a message.
func (c *Codec[T]) Describe(v *T) []byte {
	if named, hasName := any(*v).(fmt.Stringer); hasName {
		return []byte(named.String())
	}
	fields := make([][]byte, len(c.layout))
	for i := range c.layout {
		fields[i] = c.layout[i].appendText(nil, unsafe.Pointer(v))
	}
	return bytes.Join(fields, []byte(", "))
}

func (f *field) appendText(dst []byte, base unsafe.Pointer) []byte {
	p := unsafe.Add(base, f.offset)
	switch k := f.kind; k {
	case kindString, kindBytes:
		return append(dst, view(p)...)
	case kindByteArray:
		return append(dst, unsafe.Slice((*byte)(p), f.length)...)
	case kindBool:
		return strconv.AppendBool(dst, *(*bool)(p))
	case kindInt8, kindInt16, kindInt32, kindInt64:
		return strconv.AppendInt(dst, loadInt(k, p), 10)
	case kindFloat32:
		return appendFloat(dst, float64(*(*float32)(p)), 32)
	case kindFloat64:
		return appendFloat(dst, *(*float64)(p), 64)
	default:
		return strconv.AppendUint(dst, loadUint(k, p), 10)
	}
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
