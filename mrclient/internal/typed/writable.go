package typed

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/spindle/spindle/internal/writable"
)

// Writable converts between a T and one of Hadoop's classes, from one goroutine.
type Writable[T any] struct {
	Class writable.Class
	// field is nil if a T, like struct{}, holds nothing.
	field *field
	heap  heap
}

// conversion lists the classes that lose nothing of a kind when it is written,
// the usual one first, and those of which it loses nothing when it is read.
type conversion struct{ writes, reads []writable.Class }

func conversionOf(f *field) conversion {
	type classes = []writable.Class
	if f == nil {
		return conversion{writes: classes{writable.Null}}
	}
	integers := classes{writable.Byte, writable.Short, writable.Int, writable.VInt, writable.Long, writable.VLong}
	switch f.kind {
	case kindString:
		return conversion{classes{writable.Text, writable.Bytes}, classes{writable.Text, writable.Bytes}}
	case kindBytes:
		return conversion{classes{writable.Bytes, writable.Text}, classes{writable.Text, writable.Bytes}}
	case kindBool:
		return conversion{classes{writable.Boolean}, classes{writable.Boolean}}
	case kindUint8:
		return conversion{integers[:1], integers[:1]}
	case kindInt8:
		return conversion{integers, integers[:1]}
	case kindInt16:
		return conversion{integers[1:], integers[:2]}
	case kindInt32:
		return conversion{integers[2:], integers[:4]}
	case kindInt64:
		return conversion{integers[4:], integers}
	case kindFloat32:
		return conversion{classes{writable.Float}, classes{writable.Float}}
	case kindFloat64:
		return conversion{classes{writable.Double}, classes{writable.Float, writable.Double}}
	default:
		return conversion{}
	}
}

// WritableFor returns the converter to T's usual class, or says that it has none.
func WritableFor[T any]() (Writable[T], error) {
	var w Writable[T]
	l, err := layoutOf(reflect.TypeFor[T](), false)
	if len(l) == 1 {
		w.field = &l[0]
	}
	classes := conversionOf(w.field).writes
	if err != nil || len(l) > 1 || len(classes) == 0 {
		return w, fmt.Errorf("a SequenceFile has no Writable for %s: use a string, []byte, bool, byte, signed integer, float or struct{}; "+
			"JSON Lines can hold other types", reflect.TypeFor[T]())
	}
	w.Class = classes[0]
	return w, nil
}

// WriteAs chooses the class that Append writes.
func (w *Writable[T]) WriteAs(name string) error {
	allowed := conversionOf(w.field).writes
	class, known := writable.ClassNamed(name)
	if !known || !slices.Contains(allowed, class) {
		return fmt.Errorf("the type %s cannot be written as %q, only as one of %v", reflect.TypeFor[T](), name, allowed)
	}
	w.Class = class
	return nil
}

// ReadAs chooses the class that Parse reads. A T that holds nothing skips any class.
func (w *Writable[T]) ReadAs(name string) error {
	if w.field == nil {
		return nil
	}
	class, err := KnownClass(name)
	if err != nil {
		return err
	}
	if !slices.Contains(conversionOf(w.field).reads, class) {
		return fmt.Errorf("%s, which the type %s cannot hold: read them as %s, or use SequenceFileAsText", class, reflect.TypeFor[T](), goTypes[class])
	}
	w.Class = class
	return nil
}

var goTypes = [...]string{
	writable.Null: "struct{}", writable.Text: "string", writable.Bytes: "[]byte", writable.Boolean: "bool",
	writable.Byte: "int8", writable.Short: "int16", writable.Int: "int32", writable.Long: "int64",
	writable.VInt: "int32", writable.VLong: "int64", writable.Float: "float32", writable.Double: "float64",
}

// KnownClass finds a file's class. Like ReadAs's, its error continues "the keys are".
func KnownClass(name string) (writable.Class, error) {
	class, known := writable.ClassNamed(name)
	if !known {
		return class, fmt.Errorf("%q, which is none of %s: convert the file with Hadoop, or skip them by reading them as struct{}",
			name, writable.ClassNames())
	}
	return class, nil
}

// Append serialises v.
func (w *Writable[T]) Append(dst []byte, v *T) []byte {
	if w.field == nil {
		return dst
	}
	var value writable.Value
	switch k, p := w.field.kind, unsafe.Add(unsafe.Pointer(v), w.field.offset); k {
	case kindString, kindBytes:
		value.Content = view(p)
	case kindBool, kindUint8:
		value.Number = int64(loadUint(k, p))
	case kindFloat32:
		value.Number = loadInt(kindInt32, p)
	default:
		value.Number = loadInt(k, p)
	}
	return w.Class.Append(dst, value)
}

// Parse reports whether raw is one instance of the class. The result is safe to keep.
func (w *Writable[T]) Parse(raw []byte) (v T, ok bool) {
	if w.field == nil {
		return v, true
	}
	value, ok := w.Class.Parse(raw)
	switch k, p := w.field.kind, unsafe.Add(unsafe.Pointer(&v), w.field.offset); {
	case k == kindString:
		*(*string)(p) = w.heap.text(value.Content)
	case k == kindBytes:
		*(*[]byte)(p) = w.heap.keep(value.Content)
	case k == kindBool:
		*(*bool)(p) = value.Number != 0
	case k == kindFloat32:
		store(kindInt32, p, uint64(value.Number))
	case w.Class == writable.Float:
		*(*float64)(p) = float64(math.Float32frombits(uint32(value.Number)))
	default:
		store(k, p, uint64(value.Number))
	}
	return v, ok
}

// WritableText reads a class as the text that Java shows for it.
type WritableText struct {
	Class   writable.Class
	scratch []byte
	heap    heap
}

// Parse is like [Writable.Parse].
func (w *WritableText) Parse(raw []byte) (string, bool) {
	value, ok := w.Class.Parse(raw)
	w.scratch = w.Class.AppendString(w.scratch[:0], value)
	return w.heap.text(w.scratch), ok
}
