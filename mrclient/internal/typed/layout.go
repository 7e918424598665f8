// Package typed encodes a job's keys and values so that their bytes sort as
// they do. Reflection reads a type once; records are then reached by offset.
package typed

import (
	"fmt"
	"reflect"
)

type kind uint8

const (
	kindInt64 kind = iota
	kindString
	kindBytes
	kindByteArray
	kindBool
	kindInt8
	kindInt16
	kindInt32
	kindUint8
	kindUint16
	kindUint32
	kindUint64
	kindFloat32
	kindFloat64
)

// field is one number, string or byte sequence within a type.
type field struct {
	kind       kind
	descending bool
	// bare marks a last, ascending string, which needs no terminator.
	bare   bool
	offset uintptr
	// length is a byte array's.
	length int
}

// layout is a type's fields in order, with nested structs and arrays flattened.
type layout []field

const maxFields = 4096

func layoutOf(t reflect.Type, descending bool) (layout, error) {
	var l layout
	if err := l.add(t, 0, descending, t.String()); err != nil {
		return nil, err
	}
	if last := len(l) - 1; last >= 0 && l[last].isSequence() && !l[last].descending {
		l[last].bare = true
	}
	return l, nil
}

func (f field) isSequence() bool { return f.kind == kindString || f.kind == kindBytes }

func (l *layout) add(t reflect.Type, offset uintptr, descending bool, path string) error {
	if len(*l) > maxFields {
		return fmt.Errorf("%s has more than %d fields and elements; use a []byte", path, maxFields)
	}
	leaf := field{offset: offset, descending: descending}
	switch t.Kind() {
	case reflect.Struct:
		return l.addStruct(t, offset, descending, path)
	case reflect.Array:
		if t.Elem().Kind() != reflect.Uint8 {
			return l.addArray(t, offset, descending, path)
		}
		leaf.kind, leaf.length = kindByteArray, t.Len()
	case reflect.Slice:
		if t.Elem().Kind() != reflect.Uint8 {
			return unsupported(t, path)
		}
		leaf.kind = kindBytes
	case reflect.String:
		leaf.kind = kindString
	case reflect.Bool:
		leaf.kind = kindBool
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		leaf.kind = [...]kind{1: kindInt8, 2: kindInt16, 4: kindInt32, 8: kindInt64}[t.Size()]
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		leaf.kind = [...]kind{1: kindUint8, 2: kindUint16, 4: kindUint32, 8: kindUint64}[t.Size()]
	case reflect.Float32:
		leaf.kind = kindFloat32
	case reflect.Float64:
		leaf.kind = kindFloat64
	default:
		return unsupported(t, path)
	}
	*l = append(*l, leaf)
	return nil
}

func (l *layout) addStruct(t reflect.Type, offset uintptr, descending bool, path string) error {
	if t.PkgPath() == "time" {
		return fmt.Errorf("%s is a %s, which cannot cross the shuffle; use an int64, such as its UnixMilli", path, t)
	}
	for member := range t.Fields() {
		memberPath, tag := path+"."+member.Name, member.Tag.Get("spindle")
		if tag != "" && tag != "desc" {
			return fmt.Errorf("%s has the tag spindle:%q; the only one is spindle:\"desc\"", memberPath, tag)
		}
		if err := l.add(member.Type, offset+member.Offset, descending != (tag == "desc"), memberPath); err != nil {
			return err
		}
	}
	return nil
}

func (l *layout) addArray(t reflect.Type, offset uintptr, descending bool, path string) error {
	for i := range t.Len() {
		if err := l.add(t.Elem(), offset+uintptr(i)*t.Elem().Size(), descending, path); err != nil {
			return err
		}
	}
	return nil
}

func unsupported(t reflect.Type, path string) error {
	if path != t.String() {
		path += ", a " + t.String() + ","
	}
	return fmt.Errorf("%s cannot cross the shuffle; use strings, []byte, numbers, booleans, or structs and arrays of those", path)
}
