package mrclient

import (
	"errors"
	"iter"

	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/mrclient/internal/typed"
)

// Values are one key's values, in ascending order. They stream from the merge,
// so they can be read once, and only until the next key comes. Each value is
// safe to keep.
type Values[V any] struct {
	reader *valueReader[V]
	group  int64
}

type valueReader[V any] struct {
	source task.Values
	codec  *typed.Codec[V]
	// group counts the keys so far, which tells stale Values from live ones.
	group  int64
	looped bool
}

func (r *valueReader[V]) startGroup() Values[V] {
	r.group++
	r.looped = false
	return Values[V]{r, r.group}
}

var errStaleValues = task.Failure{Cause: errors.New("a key's Values were read after the next key had come; " +
	"to keep them, collect them first, with slices.Collect(values.All())")}

// Next returns the next value, or false when there is none.
func (v Values[V]) Next() (value V, ok bool) {
	if v.group != v.reader.group {
		panic(errStaleValues)
	}
	encoded, ok := v.reader.source.NextValue()
	if !ok {
		return value, false
	}
	return v.reader.codec.Decode(encoded), true
}

// All yields the values that Next has not returned. A second loop fails the job.
func (v Values[V]) All() iter.Seq[V] {
	return func(yield func(V) bool) {
		v.startLoop()
		for {
			if value, ok := v.Next(); !ok || !yield(value) {
				return
			}
		}
	}
}

func (v Values[V]) startLoop() {
	if v.reader.looped && v.group == v.reader.group {
		panic(loopedTwice("a key's values"))
	}
	v.reader.looped = true
}

func (v Values[V]) fold(combine func(a, b V) V) V {
	result, _ := v.Next() // a key has at least one
	for value, ok := v.Next(); ok; value, ok = v.Next() {
		result = combine(result, value)
	}
	return result
}
