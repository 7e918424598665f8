package streaming

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
)

const (
	// batchShare is the part of a container that a batch may fill. The sort
	// buffer has most of it, and the programs need some.
	batchShare = 16
	maxBatch   = 256 << 20
)

// combiner gathers a map's records, and sends them in sorted batches through a
// program. The engine's own combiners are called for each key, and could not wait
// for a program that answers only at the end of its input.
type combiner struct {
	launcher *launcher
	spec     *spec
	emit     emitFunc
	limit    int
	data     []byte
	entries  []entry
}

// entry locates a key in the batch, and the value that follows it.
type entry struct {
	// prefix is the key's first bytes, which decide most comparisons.
	prefix                 uint64
	start                  int
	keyLength, valueLength uint32
}

func newCombiner(l *launcher, s *spec, emit emitFunc) *combiner {
	return &combiner{launcher: l, spec: s, emit: emit, limit: int(min(l.attempt.MemoryBytes/batchShare, maxBatch))}
}

// add takes a key of the shuffle.
func (c *combiner) add(key, value []byte) {
	var prefix [8]byte
	copy(prefix[:], key)
	c.entries = append(c.entries, entry{binary.BigEndian.Uint64(prefix[:]), len(c.data), uint32(len(key)), uint32(len(value))})
	c.data = append(append(c.data, key...), value...)
	if len(c.data)+len(c.entries)*int(unsafe.Sizeof(entry{})) >= c.limit {
		_ = c.flush() // the launcher keeps the error
	}
}

func (c *combiner) record(e entry) (key, value []byte) {
	both := c.data[e.start:]
	return both[:e.keyLength], both[e.keyLength:][:e.valueLength]
}

func (c *combiner) compare(a, b entry) int {
	if a.prefix != b.prefix {
		return cmp.Compare(a.prefix, b.prefix)
	}
	aKey, aValue := c.record(a)
	bKey, bValue := c.record(b)
	if order := bytes.Compare(aKey, bKey); order != 0 {
		return order
	}
	return bytes.Compare(aValue, bValue)
}

// combineFraming is the reducer's, as in Hadoop. But unless that says otherwise,
// keys keep the fields that the mapper gave them, and so their order and partition.
func combineFraming(c *conf.Conf) framing {
	f := reduceFraming
	if !f.keyFields.IsSet(c) && f.output.Get(c) == mapFraming.output.Get(c) {
		f.keyFields = mapFraming.keyFields
	}
	return f
}

func (c *combiner) flush() error {
	if c.launcher.err == nil && len(c.entries) > 0 {
		c.launcher.err = c.pipeBatch()
	}
	c.data, c.entries = c.data[:0], c.entries[:0]
	return c.launcher.err
}

func (c *combiner) pipeBatch() error {
	slices.SortFunc(c.entries, c.compare)
	var written int64
	program, err := c.launcher.start(c.spec.Combiner, combineFraming(c.launcher.attempt.Job.Conf), func(key, value []byte) {
		written++
		c.emit(key, value)
	})
	if err != nil {
		return err
	}
	defer program.close()
	for _, e := range c.entries {
		if key, value := c.record(e); !program.write(c.spec.original(key), value) {
			break
		}
	}
	err = program.finish()
	set, read := c.launcher.attempt.Counters, int64(len(c.entries))
	set.Add(counters.CombineInputRecords, read)
	set.Add(counters.CombineOutputRecords, written)
	set.Add(counters.MapOutputRecords, read-written) // the engine counts only what reaches it
	return err
}
