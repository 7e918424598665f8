// Package batch sorts records in memory for a combiner. Such records have few
// keys and often few values, so each key is kept and sorted once, and a value
// that repeats is only counted.
package batch

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"unsafe"
)

const (
	chunkSize = 64 << 10
	// keyCost is a group, and its share of the index.
	keyCost = 96
	runCost = int(unsafe.Sizeof(run{}))
	none    = -1
)

// Batch holds up to 2 GiB. Its zero value is empty.
type Batch struct {
	// index finds a key's place in groups.
	index  map[string]int32
	groups []group
	runs   []run
	values []byte
	// chunk is where the next keys are kept.
	chunk strings.Builder
	size  int
}

type group struct {
	// prefix is the key's first bytes, which decide most comparisons.
	prefix uint64
	key    string
	// last is the key's latest run.
	last int32
}

// run is a value that came count times in a row for its key.
type run struct{ start, length, count, previous int32 }

// Add copies a record.
func (b *Batch) Add(key, value []byte) {
	b.size += len(key) + len(value) + runCost
	at, found := b.index[string(key)]
	if !found {
		at = b.addKey(key)
	}
	g := &b.groups[at]
	if found && bytes.Equal(value, b.value(b.runs[g.last])) {
		b.runs[g.last].count++
		return
	}
	b.runs = append(roomFor(b.runs, 1), run{start: int32(len(b.values)), length: int32(len(value)), count: 1, previous: g.last})
	b.values = append(roomFor(b.values, len(value)), value...)
	g.last = int32(len(b.runs) - 1)
}

// roomFor doubles a full slice, which append's small steps would copy many times over.
func roomFor[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]T, 0, 2*len(s)+n), s...)
}

func (b *Batch) addKey(key []byte) int32 {
	if b.index == nil {
		b.index = map[string]int32{}
	}
	if b.chunk.Len()+len(key) > b.chunk.Cap() {
		b.chunk.Reset()
		b.chunk.Grow(max(chunkSize, len(key)))
	}
	b.chunk.Write(key)
	kept, at := b.chunk.String()[b.chunk.Len()-len(key):], int32(len(b.groups))
	var prefix [8]byte
	copy(prefix[:], key)
	b.groups = append(roomFor(b.groups, 1), group{binary.BigEndian.Uint64(prefix[:]), kept, none})
	b.index[kept] = at
	b.size += keyCost
	return at
}

func (b *Batch) value(r run) []byte { return b.values[r.start:][:r.length] }

// Size is 0 for an empty batch. It counts repeats in full, so it bounds both
// the memory that is in use and the length of what Sorted gives.
func (b *Batch) Size() int { return b.size }

// Sorted lends the records by key and then by value. Clear must come before the next Add.
func (b *Batch) Sorted() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		slices.SortFunc(b.groups, func(x, y group) int {
			if x.prefix != y.prefix {
				return cmp.Compare(x.prefix, y.prefix)
			}
			return strings.Compare(x.key, y.key)
		})
		var runs []run
		for _, g := range b.groups {
			runs = b.sortedRuns(runs[:0], g)
			for _, r := range runs {
				for range r.count {
					if !yield(g.key, b.value(r)) {
						return
					}
				}
			}
		}
	}
}

func (b *Batch) sortedRuns(dst []run, g group) []run {
	for at := g.last; at != none; at = b.runs[at].previous {
		dst = append(roomFor(dst, 1), b.runs[at])
	}
	slices.SortFunc(dst, func(x, y run) int { return bytes.Compare(b.value(x), b.value(y)) })
	return dst
}

// Clear empties the batch, and keeps its memory.
func (b *Batch) Clear() {
	clear(b.index)
	clear(b.groups) // which keep their chunks alive
	b.groups, b.runs, b.values, b.size = b.groups[:0], b.runs[:0], b.values[:0], 0
}
