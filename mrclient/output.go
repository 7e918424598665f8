package mrclient

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/mrclient/internal/typed"
)

// writePart runs code that emits the task's part file, and counts its records.
func writePart[K, V any](t *Task, counter counters.ID, run func(emit func(K, V)) error) error {
	id := t.attempt.ID.Task
	file, err := t.attempt.CreateOutput(fmt.Sprintf("part-%s-%05d", id.Type.Letter(), id.Index))
	if err != nil {
		return err
	}
	separator := conf.OutputSeparator.Get(t.attempt.Job.Conf)
	w := &textWriter[K, V]{
		out: file, keys: typed.TextFor[K](separator), values: typed.TextFor[V](separator),
		written: Counter{t.attempt.Counters.Counter(counter)},
	}
	if !w.keys.Empty() && !w.values.Empty() {
		w.separator = separator
	}
	t.failed = func() error { return w.err }
	if err := run(w.write); err != nil {
		return cmp.Or(w.err, err)
	}
	w.flush()
	return cmp.Or(w.err, file.Close())
}

const outputBufferSize = 256 << 10

// textWriter writes a line for each record. Its first error sticks.
type textWriter[K, V any] struct {
	out       io.Writer
	keys      typed.Text[K]
	values    typed.Text[V]
	separator string
	buffer    []byte
	buffered  int64
	written   Counter
	err       error
}

func (w *textWriter[K, V]) write(key K, value V) {
	line := append(w.keys.Append(w.buffer, &key), w.separator...)
	w.buffer = append(w.values.Append(line, &value), '\n')
	if w.buffered++; len(w.buffer) >= outputBufferSize {
		w.flush()
	}
}

func (w *textWriter[K, V]) flush() {
	if w.err == nil && len(w.buffer) > 0 {
		_, w.err = w.out.Write(w.buffer)
	}
	w.written.Add(w.buffered)
	w.buffer, w.buffered = w.buffer[:0], 0
}
