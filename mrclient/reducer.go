package mrclient

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/mrclient/internal/typed"
)

// Reducer turns keys of type K and their values of type V into a job's output.
type Reducer[K, V any] struct {
	run func(t *Task, in *groupReader[K, V], format OutputFormat) error
	// checkFormat knows the types that run emits.
	checkFormat func(format OutputFormat, c *conf.Conf) error
}

// ReduceTo calls reduce for each key. It may emit keys and values of any type.
func ReduceTo[K, V, OutK, OutV any](reduce func(t *Task, key K, values Values[V], emit func(OutK, OutV)) error) Reducer[K, V] {
	return Reducer[K, V]{checkFormat: checkFormat[OutK, OutV], run: func(t *Task, in *groupReader[K, V], format OutputFormat) error {
		return writePart(t, format, counters.ReduceOutputRecords, func(emit func(OutK, OutV)) error {
			for key, values, ok := in.next(); ok; key, values, ok = in.next() {
				if err := reduce(t, key, values, emit); err != nil || t.outputErr != nil {
					return cmp.Or(err, t.outputErr)
				}
			}
			return nil
		})
	}}
}

// ReduceAll calls reduce once for each reduce, with all its keys in order. What
// stands before the loop over them is the reducer's set-up, what stands after
// is its close, and its variables are its state.
func ReduceAll[K, V, OutK, OutV any](reduce func(t *Task, groups iter.Seq2[K, Values[V]], emit func(OutK, OutV)) error) Reducer[K, V] {
	return Reducer[K, V]{checkFormat: checkFormat[OutK, OutV], run: func(t *Task, in *groupReader[K, V], format OutputFormat) error {
		used := false
		groups := func(yield func(K, Values[V]) bool) {
			if used {
				panic(loopedTwice("a reduce's keys"))
			}
			used = true
			for key, values, ok := in.next(); ok && yield(key, values) && t.failed() == nil; {
				key, values, ok = in.next()
			}
		}
		return writePart(t, format, counters.ReduceOutputRecords, func(emit func(OutK, OutV)) error { return reduce(t, groups, emit) })
	}}
}

// identity writes records as they come.
func identity[K, V any]() Reducer[K, V] {
	return Reducer[K, V]{checkFormat: checkFormat[K, V], run: func(t *Task, in *groupReader[K, V], format OutputFormat) error {
		if format.kind != customOutput { // so none of the author's code sees a record
			in.keys.Lend()
			in.values.codec.Lend()
		}
		return writePart(t, format, counters.ReduceOutputRecords, func(emit func(K, V)) error {
			for key, _, ok := in.next(); ok && t.outputErr == nil; key, _, ok = in.next() {
				for value, more := in.groups.NextValue(); more; value, more = in.groups.NextValue() {
					emit(key, in.values.codec.Decode(value))
				}
			}
			return nil
		})
	}}
}

func folding[K, V any](combine func(a, b V) V) func(*Task, K, Values[V], func(K, V)) error {
	return func(_ *Task, key K, values Values[V], emit func(K, V)) error {
		emit(key, values.fold(combine))
		return nil
	}
}

// groupReader decodes a reduce's input.
type groupReader[K, V any] struct {
	groups  task.Groups
	attempt *task.Attempt
	keys    *typed.Codec[K]
	values  valueReader[V]
	// encoded is the current key, for the report of a failure.
	encoded []byte
	onKey   bool
}

func (g *groupReader[K, V]) next() (key K, values Values[V], ok bool) {
	g.attempt.Pulse.Beat()
	values = g.values.startGroup()
	if g.encoded, g.onKey = g.groups.NextKey(); !g.onKey {
		return key, values, false
	}
	return g.keys.Decode(g.encoded), values, true
}

// maxShownKey keeps a huge key from burying the cause of a failure.
const maxShownKey = 200

func (g *groupReader[K, V]) where() string {
	if !g.onKey {
		return ""
	}
	key := g.keys.Decode(g.encoded)
	return fmt.Sprintf("at the key %.*q", maxShownKey, g.keys.Describe(&key))
}
