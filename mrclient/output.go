package mrclient

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/task"
)

const (
	partBufferSize = 256 << 10
	// countEvery is how many records are written between updates of the counter.
	countEvery = 1024
)

// checkOutputs refuses formats that cannot write what the job will give them.
func (c *code[K, V]) checkOutputs(configuration *conf.Conf) error {
	if !c.writesOutput() {
		return nil
	}
	if err := checkOutputName(conf.OutputBaseName.Get(configuration)); err != nil {
		return fmt.Errorf("%s %w", conf.OutputBaseName.Name(), err)
	}
	check, source := c.Reducer.checkFormat, "reduces"
	if conf.JobReduces.Get(configuration) == 0 {
		check, source = checkFormat[K, V], "maps"
	}
	if err := check(c.Output, configuration); err != nil {
		return fmt.Errorf("the output of the %s of %s: %w", source, c.Name, err)
	}
	return checkNamedOutputs(c.NamedOutputs, configuration)
}

func (c *code[K, V]) writesOutput() bool { return c.Output.kind != noOutput }

func checkFormat[K, V any](format OutputFormat, c *conf.Conf) error {
	_, err := bindFormat[K, V](format, c)
	return err
}

// writePart runs code that emits the task's part file, and counts its records.
func writePart[K, V any](t *Task, format OutputFormat, counter counters.ID, run func(emit func(K, V)) error) error {
	written := t.attempt.Counters.Counter(counter)
	if format.kind == noOutput {
		return run(func(K, V) {
			t.attempt.Pulse.Beat()
			written.Add(1)
		})
	}
	bound, err := bindFormat[K, V](format, t.attempt.Job.Conf)
	if err != nil {
		return err
	}
	file := &outputFile[K, V]{task: t, format: bound, name: t.fileName(conf.OutputBaseName.Get(t.attempt.Job.Conf)), written: Counter{written}}
	file.buffer.size = partBufferSize
	if format.oldNames {
		file.name = fmt.Sprintf("part-%05d", t.Index())
	}
	if !format.lazy && !file.open() {
		return t.outputErr
	}
	if err := run(file.emit); err != nil || t.outputErr != nil {
		return cmp.Or(t.outputErr, err)
	}
	return file.close()
}

// fileName makes base the task's own.
func (t *Task) fileName(base string) string {
	id := t.attempt.ID.Task
	return fmt.Sprintf("%s-%s-%05d", base, id.Type.Letter(), id.Index)
}

// outputFile is one file of a task's output. Its errors stick to the task.
type outputFile[K, V any] struct {
	task   *Task
	format fileFormat[K, V]
	name   string
	// records is nil until the file is open. It writes to buffer, which writes
	// through layers, the last of which is the stored file.
	records   RecordWriter[K, V]
	buffer    outputBuffer
	layers    []io.Closer
	written   Counter
	uncounted int64
	guard     task.EmitGuard
}

func (f *outputFile[K, V]) emit(key K, value V) {
	f.guard.Enter()
	if f.task.outputErr != nil || f.records == nil && !f.open() {
		f.guard.Leave()
		return
	}
	f.task.attempt.Pulse.Beat()
	if err := f.records.Write(key, value); err != nil {
		f.task.outputErr = f.blame(err)
	}
	if f.uncounted++; f.uncounted == countEvery {
		f.written.Add(countEvery)
		f.uncounted = 0
	}
	f.guard.Leave()
}

func (f *outputFile[K, V]) open() bool {
	f.task.outputErr = f.blame(f.create())
	return f.task.outputErr == nil
}

func (f *outputFile[K, V]) create() (err error) {
	if f.format.codec != nil {
		f.name += f.format.codec.Suffix
	}
	out, err := f.task.attempt.CreateOutput(f.name)
	if err != nil {
		return err
	}
	f.layers = []io.Closer{out}
	if f.format.codec != nil {
		if out, err = f.compressInto(out); err != nil {
			return err
		}
		f.layers = []io.Closer{out, f.layers[0]}
	}
	f.buffer.out = out
	f.records, err = f.format.open(f.task, &f.buffer)
	return err
}

func (f *outputFile[K, V]) compressInto(stored io.Writer) (io.WriteCloser, error) {
	if !f.buffer.frugal {
		return f.format.codec.NewWriter(stored)
	}
	compressor, err := f.task.sharedCompressor(f.format.codec)
	return joinedStreams{stored, compressor}, err
}

// sharedCompressor takes the job's one codec, or nil, for which it gives nil.
func (t *Task) sharedCompressor(c *codec.Codec) (_ *codec.Compressor, err error) {
	if c == nil {
		return nil, nil
	}
	if t.compressor == nil {
		t.compressor, err = c.NewCompressor()
	}
	return t.compressor, err
}

// joinedStreams makes each write a whole stream, and so keeps no state.
type joinedStreams struct {
	stored     io.Writer
	compressor *codec.Compressor
}

func (j joinedStreams) Write(plain []byte) (int, error) {
	stream, err := j.compressor.Compress(plain)
	if err == nil {
		_, err = j.stored.Write(stream)
	}
	return len(plain), err
}

func (joinedStreams) Close() error { return nil }

// close is for success. After a failure the attempt releases the stored file.
func (f *outputFile[K, V]) close() error {
	if f.records == nil {
		return nil
	}
	f.written.Add(f.uncounted)
	err := cmp.Or(f.records.Close(), f.buffer.flush())
	for _, layer := range f.layers {
		err = cmp.Or(err, layer.Close())
	}
	return f.blame(err)
}

func (f *outputFile[K, V]) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing %s: %w", f.name, err)
}

// outputBuffer is a buffered writer that formats may also append to in place.
// It grows as it is used, since a task may have many. Its first error sticks.
type outputBuffer struct {
	data []byte
	size int
	// frugal marks one of many files, which may not keep much more than size bytes.
	frugal bool
	out    io.Writer
	err    error
}

// grownTo takes what appending to data gave.
func (b *outputBuffer) grownTo(data []byte) error {
	if b.data = data; len(data) < b.size {
		return nil
	}
	return b.flush()
}

func (b *outputBuffer) Write(p []byte) (int, error) {
	if err := b.grownTo(append(b.data, p...)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (b *outputBuffer) flush() error {
	if b.err == nil && len(b.data) > 0 {
		_, b.err = b.out.Write(b.data)
	}
	b.data = b.data[:0]
	return b.err
}
