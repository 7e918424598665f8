package mrclient

import (
	"bufio"
	"io"

	"github.com/spindle/spindle/internal/record"
)

// Section is the part of a file that a custom format is to read: its bytes,
// decompressed and otherwise unchanged, from Start to the end of the file.
type Section struct {
	*bufio.Reader
	// Start and End bound the section. For a file that is read whole they are
	// 0 and math.MaxInt64.
	Start, End int64

	source *record.Source
}

// Offset is where in the file the next byte to be read lies.
func (s *Section) Offset() int64 { return s.source.Position() }

// CustomInput makes a format whose files are read whole, by one map each. open
// is called for each file, and returns the function that reads its next record.
// That returns io.EOF after the last, and any other error fails the job.
//
// Where records are lines, or are delimited or of one length, [Parsed] is simpler.
func CustomInput[R any](open func(t *Task, in *Section) (next func() (R, error), err error)) InputFormat[R] {
	return customInput(true, open)
}

// SplittableInput is like [CustomInput], but cuts files that are not compressed
// into sections, at any bytes. open must find the first record that belongs to
// its section, and next must finish the last one, beyond End if need be. The usual
// rule is that a record belongs where the first byte of its marker lies.
func SplittableInput[R any](open func(t *Task, in *Section) (next func() (R, error), err error)) InputFormat[R] {
	return customInput(false, open)
}

func customInput[R any](whole bool, open func(*Task, *Section) (func() (R, error), error)) InputFormat[R] {
	return InputFormat[R]{
		split: splitAs(record.Layout{Whole: whole, Binary: true}),
		open: func(t *Task, r record.Range) (recordReader[R], error) {
			source, err := record.OpenSource(t.attempt.Job.FS, t.attempt.Job.Conf, r, whole)
			if err != nil {
				return nil, err
			}
			reader, section := &customReader[R]{Source: source, err: io.EOF}, &Section{Reader: source.Reader, source: source}
			if section.Start, section.End = source.Bounds(); r.Length > 0 && section.Start < section.End {
				reader.err = source.Parse(func() (err error) {
					reader.next, err = open(t, section)
					return err
				})
			}
			return reader, nil
		},
	}
}

type customReader[R any] struct {
	*record.Source
	next func() (R, error)
	err  error
}

func (c *customReader[R]) Next() (item R, ok bool) {
	if c.err == nil {
		c.err = c.Parse(func() (err error) {
			item, err = c.next()
			return err
		})
	}
	return item, c.err == nil
}

func (c *customReader[R]) Err() error {
	if c.err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
		return nil
	}
	return c.err
}
