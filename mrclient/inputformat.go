package mrclient

import (
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
)

// InputFormat says how files are cut into splits and read as records of type R.
type InputFormat[R any] struct {
	split func(job task.Job, files []vfs.Info) ([]record.Split, error)
	open  func(t *Task, r record.Range) (recordReader[R], error)
}

// recordReader reads the records of one range, as record.Lines does.
type recordReader[R any] interface {
	Next() (R, bool)
	Offset() int64
	Consumed() int64
	Err() error
	Close() error
}

// Lines reads text, a line at a time, without the line's end. Compressed files
// are known by their suffix.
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
