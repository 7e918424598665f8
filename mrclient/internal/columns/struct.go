package columns

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

// Binder makes the decoder for the rows under one header.
type Binder[R any] func(*Header) (decode func(fields []string) (R, error), err error)

type field struct {
	name   string
	offset uintptr
	set    setter
}

// ForStruct looks at a struct type once, so that rows need no reflection.
func ForStruct[R any]() (Binder[R], error) {
	t := reflect.TypeFor[R]()
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("rows cannot be read as %s: use mrclient.Row or a struct", t)
	}
	fields, err := fieldsOf(t, 0)
	if err == nil && len(fields) == 0 {
		err = fmt.Errorf("%s has no exported field: start their names with a capital", t)
	}
	return func(h *Header) (func([]string) (R, error), error) { return bind[R](fields, h) }, err
}

func fieldsOf(t reflect.Type, offset uintptr) ([]field, error) {
	var fields []field
	for f := range t.Fields() {
		tag, set := f.Tag.Get("csv"), setterFor(f.Type)
		switch {
		case tag == "-":
		case f.Anonymous && f.Type.Kind() == reflect.Struct && set == nil:
			inner, err := fieldsOf(f.Type, offset+f.Offset)
			if err != nil {
				return nil, err
			}
			fields = append(fields, inner...)
		case !f.IsExported():
		case set == nil:
			return nil, fmt.Errorf("the field %s of %s cannot be read from text: give %s an UnmarshalText method, or tag the field `csv:\"-\"`", f.Name, t, f.Type)
		default:
			// Other packages want omitempty for writing, and structs get shared.
			name := strings.TrimSuffix(tag, ",omitempty")
			fields = append(fields, field{cmp.Or(name, f.Name), offset + f.Offset, set})
		}
	}
	return fields, nil
}

func bind[R any](fields []field, h *Header) (func([]string) (R, error), error) {
	if h.names == nil && h.width != len(fields) {
		return nil, fmt.Errorf("the row has %d fields, but %s has %d", h.width, reflect.TypeFor[R](), len(fields))
	}
	indexes := make([]int, len(fields))
	for i, f := range fields {
		var err error
		if indexes[i] = i; h.names != nil {
			indexes[i], err = h.Find(f.name)
		}
		if err != nil {
			return nil, err
		}
	}
	row := new(R)
	return func(cells []string) (zero R, _ error) {
		*row = zero
		for i, f := range fields {
			cell := cells[indexes[i]]
			if err := f.set(unsafe.Add(unsafe.Pointer(row), f.offset), cell); err != nil {
				if strings.TrimSpace(cell) == "" {
					return zero, fmt.Errorf("%s is empty: make the field a pointer if it may be", f.name)
				}
				return zero, fmt.Errorf("%s is %.80q: %w", f.name, cell, err)
			}
		}
		return *row, nil
	}, nil
}
