package mrclient

import (
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/vfs"
)

// Parsed makes a format that is split as another is, and passes that one's
// records through parse. An error from parse marks a bad record, as
// [Task.BadRecord] does.
func Parsed[S, R any](format InputFormat[S], parse func(S) (R, error)) InputFormat[R] {
	return parsedBy(format, func(*Task) func(S) (R, error) { return parse })
}

func parsedBy[S, R any](format InputFormat[S], newParser func(*Task) func(S) (R, error)) InputFormat[R] {
	return InputFormat[R]{split: format.split, err: format.err, open: func(t *Task, r record.Range) (recordReader[R], error) {
		source, err := format.open(t, r)
		return &parsedReader[S, R]{recordReader: source, file: r.File, parse: newParser(t)}, err
	}}
}

type parsedReader[S, R any] struct {
	recordReader[S]
	file  vfs.Path
	parse func(S) (R, error)
	cause error
}

func (p *parsedReader[S, R]) Next() (parsed R, ok bool) {
	p.cause = nil
	source, ok := p.recordReader.Next()
	if ok {
		parsed, p.cause = p.parse(source)
	}
	return parsed, ok && p.cause == nil
}

func (p *parsedReader[S, R]) Raw() string { return rawRecord(p.recordReader) }

func (p *parsedReader[S, R]) Err() error {
	if p.cause != nil {
		return &record.CorruptError{File: p.file, Offset: p.Offset(), Cause: p.cause, Skippable: true}
	}
	return p.recordReader.Err()
}
