package streaming

import (
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/mrclient/streaming/internal/batch"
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
	batch    batch.Batch
	// records counts those in batch.
	records int64
}

func newCombiner(l *launcher, s *spec, emit emitFunc) *combiner {
	return &combiner{launcher: l, spec: s, emit: emit, limit: int(min(l.attempt.MemoryBytes/batchShare, maxBatch))}
}

// add takes a key of the shuffle.
func (c *combiner) add(key, value []byte) {
	c.records++
	if c.batch.Add(key, value); c.batch.Size() >= c.limit {
		_ = c.flush() // the launcher keeps the error
	}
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
	if c.launcher.err == nil && c.records > 0 {
		c.launcher.err = c.pipeBatch()
	}
	c.batch.Clear()
	c.records = 0
	return c.launcher.err
}

func (c *combiner) pipeBatch() error {
	var written int64
	program, err := c.launcher.start(c.spec.Combiner, combineFraming(c.launcher.attempt.Job.Conf), func(key, value []byte) {
		written++
		c.emit(key, value)
	})
	if err != nil {
		return err
	}
	defer program.close()
	for key, value := range c.batch.Sorted() {
		if !program.write(c.spec.original(view(key)), value) {
			break
		}
	}
	err = program.finish()
	set, read := c.launcher.attempt.Counters, c.records
	set.Add(counters.CombineInputRecords, read)
	set.Add(counters.CombineOutputRecords, written)
	set.Add(counters.MapOutputRecords, read-written) // the engine counts only what reaches it
	return err
}
