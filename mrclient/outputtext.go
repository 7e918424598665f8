package mrclient

import (
	"cmp"
	"fmt"

	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/mrclient/internal/typed"
)

type textWriter[K, V any] struct {
	file      *outputBuffer
	keys      *typed.Text[K]
	values    *typed.Text[V]
	separator string
}

func openText[K, V any](separator string) (openWriter[K, V], error) {
	values, valueErr := typed.TextFor[V](separator, true)
	keys, keyErr := typed.TextFor[K](separator, values.Empty())
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return nil, err
	}
	if keys.Empty() || values.Empty() {
		separator = ""
	}
	return func(_ *Task, file *outputBuffer) (RecordWriter[K, V], error) {
		return &textWriter[K, V]{file, keys, values, separator}, nil
	}, nil
}

func (w *textWriter[K, V]) Write(key K, value V) error {
	line, err := w.keys.Append(w.file.data, &key)
	if err == nil {
		line, err = w.values.Append(append(line, w.separator...), &value)
	}
	if err != nil {
		return task.Failure{Cause: fmt.Errorf("%w: clean the record, or use JSONLinesOutput", err)}
	}
	return w.file.grownTo(append(line, '\n'))
}

func (*textWriter[K, V]) Close() error { return nil }
