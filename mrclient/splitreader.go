package mrclient

import (
	"cmp"
	"context"
	"errors"

	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/vfs"
)

// checkEvery is how many records a map reads between looks at its surroundings.
const checkEvery = 256

// splitReader reads a split's ranges in turn, and keeps the task's position,
// progress and input counters.
type splitReader[R any] struct {
	task    *Task
	format  InputFormat[R]
	pending []record.Range
	current recordReader[R]
	// size is the split's, and passed that of the ranges before the current one.
	size, passed, length int64
	// records counts those of the current range; the counted fields say how
	// much the counters have been told.
	records, countedRecords, countedBytes int64
	// nextCheck is the value of records at which to call check.
	nextCheck int64
	bad       badRecords
	err       error
}

func newSplitReader[R any](t *Task, format InputFormat[R], split record.Split) *splitReader[R] {
	s := &splitReader[R]{task: t, format: format, pending: split.Ranges, size: split.Size(), bad: badRecords{task: t}}
	t.skip = s.skipCurrent
	return s
}

func (s *splitReader[R]) next() (item R, ok bool) {
	for s.records < s.nextCheck || s.check() {
		s.task.attempt.Pulse.Beat()
		if item, ok = s.current.Next(); ok {
			s.records++
			return item, true
		}
		if bad, is := errors.AsType[*record.CorruptError](s.current.Err()); is && bad.Skippable {
			s.skip(bad)
		} else {
			s.finishRange()
		}
	}
	return item, false
}

// skip sets the current record aside. If it may not, the reading ends.
func (s *splitReader[R]) skip(bad *record.CorruptError) {
	s.nextCheck = 0
	if s.err == nil {
		s.err = s.bad.add(bad, rawRecord(s.current))
	}
}

func (s *splitReader[R]) skipCurrent(cause error) error {
	if s.current == nil {
		return cause
	}
	s.skip(&record.CorruptError{File: s.task.file, Offset: s.current.Offset(), Cause: cause})
	return s.err
}

// check reports whether there is more to read, opening the next range if need be.
func (s *splitReader[R]) check() bool {
	limit := s.task.readLimit
	if s.current != nil {
		if s.count(); limit > 0 && s.records >= limit {
			s.finishRange()
		}
	}
	s.err = cmp.Or(s.err, s.task.failed(), context.Cause(s.task.ctx))
	if s.err == nil && s.current == nil && len(s.pending) > 0 {
		s.openRange()
	}
	if s.err != nil || s.current == nil {
		return false
	}
	// Slow mappers show progress, and notice a kill, from their first records on.
	s.nextCheck = s.records + min(checkEvery, 1+s.records/8)
	return true
}

func (s *splitReader[R]) openRange() {
	r := s.pending[0]
	s.pending = s.pending[1:]
	if before := s.task.attempt.BeforeRange; before != nil {
		if s.err = before(r); s.err != nil {
			return
		}
	}
	s.task.enterFile(r.File)
	reader, err := s.format.open(s.task, r)
	if s.err = err; err != nil {
		s.task.enterFile(vfs.Path{}) // the error names it
		return
	}
	s.current, s.length, s.task.offset = reader, r.Length, reader.Offset
}

func (s *splitReader[R]) finishRange() {
	s.count()
	err := s.current.Err()
	if bad, is := errors.AsType[*record.CorruptError](err); is && bad.Skippable {
		err = nil // the reading ends at its limit, after a record that was set aside
	}
	s.err = cmp.Or(s.err, errors.Join(err, s.current.Close()))
	s.current, s.task.offset = nil, nil
	s.passed += s.length
	s.records, s.countedRecords, s.countedBytes, s.nextCheck = 0, 0, 0, 0
}

func (s *splitReader[R]) count() {
	a, consumed := s.task.attempt, s.current.Consumed()
	a.Counters.Add(counters.MapInputRecords, s.records-s.countedRecords)
	s.countedRecords = s.records
	if consumed > s.countedBytes {
		a.Counters.Add(counters.InputBytesRead, consumed-s.countedBytes)
		a.Counters.Add(counters.BytesRead(string(s.task.file.Scheme)), consumed-s.countedBytes)
		a.SetProgress(float64(s.passed+min(consumed, s.length)) / float64(max(s.size, 1)))
		s.countedBytes = consumed
	}
}

// finish gives the outcome of a mapper that returned err.
func (s *splitReader[R]) finish(err error) error {
	if err = cmp.Or(s.err, err); err != nil {
		return err
	}
	return s.bad.close()
}

// close releases a range that was not read to its end. The task keeps its
// position, for the report of a failure.
func (s *splitReader[R]) close() {
	s.task.skip = nil
	if s.current != nil {
		s.count()
		offset := s.current.Offset()
		s.task.offset = func() int64 { return offset }
		_ = s.current.Close() // only read
	}
}
