package mrclient

import (
	"fmt"
	"io"
	"reflect"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/conf"
)

// OutputFormat says how records are written to files. The zero value is
// [TextOutput]. A job whose records do not suit its format is refused before it
// is submitted. Any format is compressed if
// mapreduce.output.fileoutputformat.compress is true.
type OutputFormat struct {
	kind outputKind
	// custom is an openWriter for the types that customTypes describes.
	custom      any
	customTypes string
	oldNames    bool
	lazy        bool
}

type outputKind int

const (
	textOutput outputKind = iota
	jsonLinesOutput
	sequenceFileOutput
	customOutput
	noOutput
)

// TextOutput writes a line for each record: the key, a tab and the value. A
// struct's fields have tabs between them too, and a struct{} is left out. A
// type with an AppendText, String or MarshalText method is written by the first
// of those that it has.
func TextOutput() OutputFormat { return OutputFormat{} }

// JSONLinesOutput writes each record as a line {"key":…,"value":…}, by the rules
// of encoding/json. If the key or the value is a struct{}, the line is the
// other alone.
func JSONLinesOutput() OutputFormat { return OutputFormat{kind: jsonLinesOutput} }

// NoOutput drops what the job emits. The job takes no output path and makes no
// folder; its result is its counters.
func NoOutput() OutputFormat { return OutputFormat{kind: noOutput} }

// EncodedOutput writes what encode appends to dst for each record, with nothing
// in between.
func EncodedOutput[K, V any](encode func(dst []byte, key K, value V) []byte) OutputFormat {
	return customFormat(func(_ *Task, file *outputBuffer) (RecordWriter[K, V], error) {
		return encodedWriter[K, V]{file, encode}, nil
	})
}

// CustomOutput is for a format that has state, a header or a footer. It calls
// open for each file. The file is buffered, and is closed after the writer.
func CustomOutput[K, V any](open func(t *Task, file io.Writer) (RecordWriter[K, V], error)) OutputFormat {
	return customFormat(func(t *Task, file *outputBuffer) (RecordWriter[K, V], error) { return open(t, file) })
}

// RecordWriter writes one file of a [CustomOutput]. An error fails the attempt.
type RecordWriter[K, V any] interface {
	// Write must copy any []byte that it keeps.
	Write(key K, value V) error
	// Close is called after the last record, unless the attempt has failed.
	Close() error
}

// WithOldNames names files as Hadoop's old API and its streaming do: part-00000
// in place of part-r-00000 or part-m-00000.
func (f OutputFormat) WithOldNames() OutputFormat {
	f.oldNames = true
	return f
}

// Lazy leaves out the part file of a task that emits nothing.
func (f OutputFormat) Lazy() OutputFormat {
	f.lazy = true
	return f
}

type openWriter[K, V any] func(t *Task, file *outputBuffer) (RecordWriter[K, V], error)

func customFormat[K, V any](open openWriter[K, V]) OutputFormat {
	return OutputFormat{kind: customOutput, custom: open, customTypes: describeTypes[K, V]()}
}

func describeTypes[K, V any]() string {
	return fmt.Sprintf("(%s, %s)", reflect.TypeFor[K](), reflect.TypeFor[V]())
}

// fileFormat is an OutputFormat that has met its types and its configuration.
type fileFormat[K, V any] struct {
	open openWriter[K, V]
	// codec, if not nil, compresses each file as a whole.
	codec *codec.Codec
}

// bindFormat says why format cannot write these types, if it cannot.
func bindFormat[K, V any](format OutputFormat, c *conf.Conf) (bound fileFormat[K, V], err error) {
	if bound.codec, err = outputCodec(c); err != nil {
		return bound, err
	}
	switch format.kind {
	case textOutput:
		bound.open, err = openText[K, V](conf.OutputSeparator.Get(c))
	case jsonLinesOutput:
		bound.open, err = openJSONLines[K, V]()
	case sequenceFileOutput:
		bound.open, err = openSequenceFile[K, V](c, bound.codec)
		bound.codec = nil // it compresses within the file
	case customOutput:
		var matches bool
		if bound.open, matches = format.custom.(openWriter[K, V]); !matches {
			err = fmt.Errorf("the format writes records of %s, but is given %s", format.customTypes, describeTypes[K, V]())
		}
	}
	return bound, err
}

func outputCodec(c *conf.Conf) (*codec.Codec, error) {
	if !conf.OutputCompress.Get(c) {
		return nil, nil
	}
	chosen, err := codec.Named(conf.OutputCodec.Get(c))
	if err == nil {
		_, err = chosen.NewWriter(io.Discard)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", conf.OutputCodec.Name(), err)
	}
	return chosen, nil
}

type encodedWriter[K, V any] struct {
	file   *outputBuffer
	encode func(dst []byte, key K, value V) []byte
}

func (w encodedWriter[K, V]) Write(key K, value V) error {
	return w.file.grownTo(w.encode(w.file.data, key, value))
}

func (encodedWriter[K, V]) Close() error { return nil }
