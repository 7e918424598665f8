package mrclient

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/mrclient/internal/typed"
)

type jsonWriter[K, V any] struct {
	record struct {
		Key   K `json:"key"`
		Value V `json:"value"`
	}
	// shown points at record, or at its only field that holds anything.
	shown   any
	encoder *json.Encoder
}

func openJSONLines[K, V any]() (openWriter[K, V], error) {
	keys, values, seen := reflect.TypeFor[K](), reflect.TypeFor[V](), map[reflect.Type]bool{}
	if err := cmp.Or(checkJSON(keys, seen), checkJSON(values, seen)); err != nil {
		return nil, err
	}
	return func(_ *Task, file *outputBuffer) (RecordWriter[K, V], error) {
		w := &jsonWriter[K, V]{encoder: json.NewEncoder(losslessJSON{file})}
		w.encoder.SetEscapeHTML(false)
		switch nothing := reflect.TypeFor[struct{}](); {
		case keys == nothing:
			w.shown = &w.record.Value
		case values == nothing:
			w.shown = &w.record.Key
		default:
			w.shown = &w.record
		}
		return w, nil
	}, nil
}

func (w *jsonWriter[K, V]) Write(key K, value V) error {
	w.record.Key, w.record.Value = key, value
	return w.encoder.Encode(w.shown)
}

func (*jsonWriter[K, V]) Close() error { return nil }

// checkJSON refuses a type that encoding/json would fail on, or write with
// fields missing.
func checkJSON(t reflect.Type, seen map[reflect.Type]bool) error {
	if marshals(reflect.PointerTo(t)) {
		return typed.CheckEmbedded(t, marshals)
	}
	if seen[t] {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return fmt.Errorf("JSON cannot hold a %s", t)
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return checkJSON(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("json") == "-" || field.Name == "_" {
				continue
			}
			if !field.IsExported() && !field.Anonymous {
				return fmt.Errorf("JSON would leave out the field %s of %s: start its name with a capital, or tag it `json:\"-\"`", field.Name, t)
			}
			if err := checkJSON(field.Type, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

func marshals(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

var errNotUTF8 = task.Failure{Cause: errors.New("a string is not UTF-8, which JSON cannot hold: " +
	"emit it as a []byte, or mend it with strings.ToValidUTF8")}

// losslessJSON refuses a line in which the encoder has replaced a byte. Only
// then does it write the replacement character as an escape.
type losslessJSON struct{ file *outputBuffer }

func (w losslessJSON) Write(line []byte) (int, error) {
	for rest, found := line, true; found; rest = rest[min(1, len(rest)):] {
		if _, rest, found = bytes.Cut(rest, []byte{'\\'}); bytes.HasPrefix(rest, []byte("ufffd")) {
			return 0, errNotUTF8
		}
	}
	return w.file.Write(line)
}
