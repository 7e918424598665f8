package mrclient

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/record"
)

// BadRecord declares that the map's current record is bad, and why. A mapper
// returns the result:
//
//	if err != nil {
//		return t.BadRecord(err)
//	}
//
// A job may have as many bad records as spindle.input.max-bad-records says.
// They are counted, and kept in the output's _bad folder, and the result is nil.
// One more fails the job. What the mapper has already emitted stays. Where there
// is no current record, as in a reduce, the result is cause.
func (t *Task) BadRecord(cause error) error {
	if t.skip == nil || cause == nil {
		return cause
	}
	return t.skip(cause)
}

// maxBadCause bounds the cause that a map's status carries.
const maxBadCause = 4 << 10

// badRecords counts and keeps the records that one map skips. The MRAppMaster
// holds the sum over all maps to the same limit.
type badRecords struct {
	task   *Task
	count  int
	first  error
	file   io.Closer
	buffer *bufio.Writer
}

// keptRecord is a line of a file in _bad.
type keptRecord struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Cause  string `json:"cause"`
	Record string `json:"record,omitempty"`
	// Binary replaces Record if that is not UTF-8.
	Binary []byte `json:"record_base64,omitempty"`
}

func (b *badRecords) add(bad *record.CorruptError, raw string) error {
	a := b.task.attempt
	if b.count++; b.count == 1 {
		b.first, a.FirstBadRecord = bad, fmt.Sprintf("%.*s", maxBadCause, bad.Error())
	}
	if limit := conf.MaxBadRecords.Get(a.Job.Conf); b.count > limit {
		return record.TooManyBad(b.first, limit)
	}
	a.Counters.Add(counters.BadRecords, 1)
	switch {
	case b.task.readLimit > 0: // only a sample
		return nil
	case a.WorkDir.IsZero():
		b.task.Logf("Skipped a bad record: %v: %q", bad, raw)
		return nil
	}
	kept := keptRecord{File: bad.File.Display(), Offset: bad.Offset, Cause: bad.Cause.Error(), Record: raw}
	if !utf8.ValidString(raw) {
		kept.Record, kept.Binary = "", []byte(raw)
	}
	return b.keep(kept)
}

func (b *badRecords) keep(kept keptRecord) error {
	if b.file == nil {
		file, err := b.task.attempt.CreateOutput(fmt.Sprintf("%s/part-m-%05d.jsonl", record.BadFolder, b.task.Index()))
		if err != nil {
			return err
		}
		b.file, b.buffer = file, bufio.NewWriter(file)
	}
	encoder := json.NewEncoder(b.buffer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(kept)
}

func (b *badRecords) close() error {
	if b.file == nil {
		return nil
	}
	return errors.Join(b.buffer.Flush(), b.file.Close())
}
