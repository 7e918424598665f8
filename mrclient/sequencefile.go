package mrclient

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/seqfile"
	"github.com/spindle/spindle/mrclient/internal/typed"
)

// Pair is a record that has a key and a value.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// SequenceFile reads Hadoop's SequenceFiles, compressed or not. K and V must
// hold the files' Writables: string or []byte for Text and BytesWritable, bool,
// or a signed integer or a float that is at least as wide. A struct{} skips the
// keys or the values, whatever their class.
func SequenceFile[K, V any]() InputFormat[Pair[K, V]] {
	keys, keyErr := typed.WritableFor[K]()
	values, valueErr := typed.WritableFor[V]()
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return unusable[Pair[K, V]](err)
	}
	return sequenceFileInput(func(header seqfile.Header) (func(key, value []byte) (Pair[K, V], bool), error) {
		keys, values := keys, values
		err := unreadable(keys.ReadAs(header.KeyClass), values.ReadAs(header.ValueClass))
		return func(rawKey, rawValue []byte) (Pair[K, V], bool) {
			key, keyOK := keys.Parse(rawKey)
			value, valueOK := values.Parse(rawValue)
			return Pair[K, V]{key, value}, keyOK && valueOK
		}, err
	})
}

// SequenceFileAsText reads SequenceFiles of any of the classes that
// [SequenceFile] knows, and gives keys and values as Java's toString does.
func SequenceFileAsText() InputFormat[KeyValue] {
	return sequenceFileInput(func(header seqfile.Header) (func(key, value []byte) (KeyValue, bool), error) {
		keyClass, keyErr := typed.KnownClass(header.KeyClass)
		valueClass, valueErr := typed.KnownClass(header.ValueClass)
		keys, values := typed.WritableText{Class: keyClass}, typed.WritableText{Class: valueClass}
		return func(rawKey, rawValue []byte) (KeyValue, bool) {
			key, keyOK := keys.Parse(rawKey)
			value, valueOK := values.Parse(rawValue)
			return KeyValue{key, value}, keyOK && valueOK
		}, unreadable(keyErr, valueErr)
	})
}

func unreadable(keyErr, valueErr error) error {
	switch {
	case keyErr != nil:
		return fmt.Errorf("the SequenceFile's keys are %w", keyErr)
	case valueErr != nil:
		return fmt.Errorf("the SequenceFile's values are %w", valueErr)
	}
	return nil
}

func sequenceFileInput[R any](parserFor func(seqfile.Header) (func(key, value []byte) (R, bool), error)) InputFormat[R] {
	return InputFormat[R]{split: splitAs(record.Layout{Binary: true}), open: func(t *Task, r record.Range) (recordReader[R], error) {
		if t.readLimit > 0 {
			r.Length = math.MaxInt64 // a sample's window may be narrower than the space between marks
		}
		file, err := t.attempt.Job.FS.Open(r.File)
		if err != nil {
			return nil, err
		}
		reader := new(sequenceFileReader[R])
		reader.Reader, err = seqfile.NewReader(file, r, conf.MaxRecordSize.Get(t.attempt.Job.Conf))
		if err == nil && reader.Header != (seqfile.Header{}) {
			if reader.parse, err = parserFor(reader.Header); err != nil {
				err = reader.Corrupt(err)
			}
		}
		if err != nil {
			return nil, errors.Join(err, reader.Close())
		}
		return reader, nil
	}}
}

type sequenceFileReader[R any] struct {
	*seqfile.Reader
	parse func(key, value []byte) (R, bool)
	err   error
}

func (r *sequenceFileReader[R]) Next() (item R, ok bool) {
	key, value, ok := r.Reader.Next()
	if !ok {
		return item, false
	}
	if item, ok = r.parse(key, value); !ok {
		r.err = r.Corrupt(fmt.Errorf("the SequenceFile is damaged: a record is not a %s and a %s", r.Header.KeyClass, r.Header.ValueClass))
	}
	return item, ok
}

func (r *sequenceFileReader[R]) Err() error { return cmp.Or(r.err, r.Reader.Err()) }
