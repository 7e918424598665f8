package mrclient

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/seqfile"
	"github.com/spindle/spindle/mrclient/internal/typed"
)

// SequenceFileOutput writes Hadoop's SequenceFiles. A string is a Text, a []byte
// a BytesWritable, a struct{} a NullWritable, and a boolean, a signed integer
// or a float is the Writable of its width.
func SequenceFileOutput() OutputFormat { return OutputFormat{kind: sequenceFileOutput} }

type sequenceFileWriter[K, V any] struct {
	file    *seqfile.Writer
	keys    typed.Writable[K]
	values  typed.Writable[V]
	scratch []byte
}

func openSequenceFile[K, V any](c *conf.Conf, compression *codec.Codec) (openWriter[K, V], error) {
	keys, keyErr := writableFor[K](c, conf.OutputKeyClass)
	values, valueErr := writableFor[V](c, conf.OutputValueClass)
	header := seqfile.Header{KeyClass: keys.Class.JavaName(), ValueClass: values.Class.JavaName()}
	if kind := conf.OutputCompressionType.Get(c); compression != nil && kind != "NONE" {
		header.Codec, header.Blocks = compression, kind == "BLOCK"
	}
	return func(t *Task, out *outputBuffer) (RecordWriter[K, V], error) {
		// No input can hold this, and yet a task's attempts write the same bytes.
		digest := sha256.Sum256(fmt.Append(nil, t.attempt.ID.Task, t.attempt.Job.Spec.SubmitTime.UnixNano()))
		copy(header.Sync[:], digest[:])
		compressor, err := t.sharedCompressor(header.Codec)
		if err != nil {
			return nil, err
		}
		blockSize := conf.SequenceFileBlockSize.Get(c)
		if out.frugal {
			blockSize = min(blockSize, int64(out.size))
		}
		file, err := seqfile.NewWriter(out, header, compressor, blockSize)
		return &sequenceFileWriter[K, V]{file: file, keys: keys, values: values}, err
	}, cmp.Or(keyErr, valueErr)
}

func writableFor[T any](c *conf.Conf, class conf.Key[string]) (typed.Writable[T], error) {
	converter, err := typed.WritableFor[T]()
	if err != nil || class.Get(c) == "" {
		return converter, err
	}
	if err := converter.WriteAs(class.Get(c)); err != nil {
		return converter, fmt.Errorf("%s: %w", class.Name(), err)
	}
	return converter, nil
}

func (w *sequenceFileWriter[K, V]) Write(key K, value V) error {
	w.scratch = w.keys.Append(w.scratch[:0], &key)
	keySize := len(w.scratch)
	w.scratch = w.values.Append(w.scratch, &value)
	return w.file.Write(w.scratch[:keySize], w.scratch[keySize:])
}

func (w *sequenceFileWriter[K, V]) Close() error { return w.file.Flush() }
