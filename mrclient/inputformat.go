package mrclient

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
)

// InputFormat says how files are cut into splits and read as records of type R.
// Compressed files are known by their suffix, and records are safe to keep.
type InputFormat[R any] struct {
	split func(job task.Job, files []vfs.Info) ([]record.Split, error)
	// open must take any range, since sampling makes its own. Of a file that
	// cannot be split, the range at offset 0 gives every record, and others none.
	open func(t *Task, r record.Range) (recordReader[R], error)
	// err says why the format cannot be used, in which case it has nothing else.
	err error
}

// recordReader reads the records of one range, as record.Lines does. If Err is
// a skippable *record.CorruptError, Next may be called again.
type recordReader[R any] interface {
	Next() (R, bool)
	Offset() int64
	Consumed() int64
	Err() error
	Close() error
}

// rawRecord is the current record's bytes, if the reader can give them.
func rawRecord[R any](reader recordReader[R]) string {
	if reader, can := reader.(interface{ Raw() string }); can {
		return reader.Raw()
	}
	return ""
}

func splitAs(layout record.Layout) func(task.Job, []vfs.Info) ([]record.Split, error) {
	return func(job task.Job, files []vfs.Info) ([]record.Split, error) {
		return layout.Splits(job.FS, job.Conf, files)
	}
}

// unusable is a format whose job is refused before it is submitted.
func unusable[R any](cause error) InputFormat[R] { return InputFormat[R]{err: cause} }

// Lines reads text, a line at a time, without the line's end.
func Lines() InputFormat[string] {
	return InputFormat[string]{
		split: func(job task.Job, files []vfs.Info) ([]record.Split, error) {
			return record.Splits(job.FS, job.Conf, files)
		},
		open: func(t *Task, r record.Range) (recordReader[string], error) {
			return record.OpenLines(t.attempt.Job.FS, t.attempt.Job.Conf, r)
		},
	}
}

// Delimited reads text whose records end in delimiter, and leaves that off. A
// record that holds the delimiter with CRLF or CR in place of LF is bad.
func Delimited(delimiter string) InputFormat[string] {
	if delimiter == "" {
		return unusable[string](errors.New("the delimiter of Delimited is empty: give one, or use Lines"))
	}
	exact := InputFormat[string]{
		split: splitAs(record.Layout{Delimiter: delimiter}),
		open: func(t *Task, r record.Range) (recordReader[string], error) {
			return record.OpenDelimited(t.attempt.Job.FS, t.attempt.Job.Conf, r, delimiter)
		},
	}
	// Saved with other line ends, a file may never match, and pass for one record.
	resaved := []string{strings.ReplaceAll(delimiter, "\n", "\r\n"), strings.ReplaceAll(delimiter, "\n", "\r")}
	if strings.Contains(resaved[0], delimiter) {
		return exact
	}
	return Parsed(exact, func(text string) (string, error) {
		for _, other := range resaved {
			if strings.Contains(text, other) {
				return "", fmt.Errorf("the file has %q where the delimiter is %q: convert its line ends, or, if that is data, use Lines and set %s",
					other, delimiter, conf.RecordDelimiter.Name())
			}
		}
		return text, nil
	})
}

// KeyValue is a key and a value, as text.
type KeyValue = Pair[string, string]

// KeyValueLines cuts each line at its first tab, or at the text in
// mapreduce.input.keyvaluelinerecordreader.key.value.separator. A line without
// one is all key. It reads what a job with text output wrote.
func KeyValueLines() InputFormat[KeyValue] {
	return parsedBy(Lines(), func(t *Task) func(string) (KeyValue, error) {
		separator := cmp.Or(conf.KeyValueSeparator.Get(t.attempt.Job.Conf), "\t")
		return func(line string) (KeyValue, error) {
			key, value, _ := strings.Cut(line, separator)
			return KeyValue{key, value}, nil
		}
	})
}

// NLines is like [Lines], but gives each map n lines of one file. It suits a
// short list of long pieces of work. If n is 0, it is taken from
// mapreduce.input.lineinputformat.linespermap.
func NLines(n int) InputFormat[string] {
	return InputFormat[string]{
		split: func(job task.Job, files []vfs.Info) ([]record.Split, error) {
			return record.SplitByLines(job.FS, job.Conf, files, cmp.Or(n, conf.LinesPerMap.Get(job.Conf)))
		},
		open: func(t *Task, r record.Range) (recordReader[string], error) {
			return record.OpenLinesStartingIn(t.attempt.Job.FS, t.attempt.Job.Conf, r)
		},
	}
}

// FixedLength reads binary records of n bytes, with nothing between them. If n
// is 0, it is taken from fixedlengthinputformat.record.length.
func FixedLength(n int) InputFormat[string] {
	length := func(job task.Job) int { return cmp.Or(n, conf.FixedRecordLength.Get(job.Conf)) }
	return InputFormat[string]{
		split: func(job task.Job, files []vfs.Info) ([]record.Split, error) {
			if err := record.CheckLength(job.Conf, length(job)); err != nil {
				return nil, err
			}
			return record.Layout{Binary: true}.Splits(job.FS, job.Conf, files)
		},
		open: func(t *Task, r record.Range) (recordReader[string], error) {
			return record.OpenFixed(t.attempt.Job.FS, r, length(t.attempt.Job))
		},
	}
}

// WholeFiles reads each file, even an empty one, as one record: its bytes,
// decompressed and otherwise unchanged. [Task.File] tells which file it is.
func WholeFiles() InputFormat[[]byte] {
	return InputFormat[[]byte]{
		split: splitAs(record.Layout{Whole: true, KeepEmpty: true}),
		open: func(t *Task, r record.Range) (recordReader[[]byte], error) {
			return record.OpenWhole(t.attempt.Job.FS, t.attempt.Job.Conf, r)
		},
	}
}

// JSONLines decodes each line with encoding/json. Blank lines are passed over,
// and one that does not decode is a bad record.
func JSONLines[R any]() InputFormat[R] {
	return InputFormat[R]{
		split: splitAs(record.Layout{}),
		open: func(t *Task, r record.Range) (recordReader[R], error) {
			return record.OpenJSONLines[R](t.attempt.Job.FS, t.attempt.Job.Conf, r)
		},
	}
}
