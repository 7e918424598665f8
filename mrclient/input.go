package mrclient

import (
	"fmt"
	"iter"

	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
)

// Input is a source of records together with the mapper for them.
type Input[K, V any] struct {
	// paths is empty for the job's own input paths.
	paths []string
	// generated inputs have no files.
	generated bool
	formatErr error
	split     func(job task.Job, files []vfs.Info) ([]record.Split, error)
	run       func(t *Task, split record.Split, emit func(K, V)) error
}

// Read calls mapper for each record in paths, which may be files, folders or
// globs. With no paths, it reads the job's input paths.
func Read[R, K, V any](format InputFormat[R], mapper func(t *Task, record R, emit func(K, V)) error, paths ...string) Input[K, V] {
	return Input[K, V]{paths: paths, formatErr: format.err, split: format.split, run: func(t *Task, split record.Split, emit func(K, V)) error {
		in := newSplitReader(t, format, split)
		defer in.close()
		for item, ok := in.next(); ok; item, ok = in.next() {
			if err := mapper(t, item, emit); err != nil {
				return err
			}
		}
		return in.finish(nil)
	}}
}

// ReadAll is like [Read], but calls mapper once for each map, with all its
// records. What stands before the loop over them is the mapper's set-up, what
// stands after is its close, and its variables are its state.
func ReadAll[R, K, V any](format InputFormat[R], mapper func(t *Task, records iter.Seq[R], emit func(K, V)) error, paths ...string) Input[K, V] {
	return Input[K, V]{paths: paths, formatErr: format.err, split: format.split, run: func(t *Task, split record.Split, emit func(K, V)) error {
		in := newSplitReader(t, format, split)
		defer in.close()
		err := mapper(t, once("a map's records", func(yield func(R) bool) {
			for item, ok := in.next(); ok && yield(item); {
				item, ok = in.next()
			}
		}), emit)
		return in.finish(err)
	}}
}

// Generate makes records from nothing: it runs that many maps, and calls mapper
// once in each, with its number from 0 up.
func Generate[K, V any](maps int, mapper func(t *Task, index int, emit func(K, V)) error) Input[K, V] {
	return Input[K, V]{
		generated: true,
		split: func(job task.Job, _ []vfs.Info) ([]record.Split, error) {
			return record.Numbered(job.Conf, maps)
		},
		run: func(t *Task, split record.Split, emit func(K, V)) error {
			return mapper(t, int(split.Ranges[0].Offset), emit)
		},
	}
}

// once makes a second loop over a stream fail, where it would find nothing.
func once[T any](what string, stream iter.Seq[T]) iter.Seq[T] {
	used := false
	return func(yield func(T) bool) {
		if used {
			panic(loopedTwice(what))
		}
		used = true
		stream(yield)
	}
}

func loopedTwice(what string) error {
	return task.Failure{Cause: fmt.Errorf("%s can be looped over only once, since they may not fit in memory; "+
		"to go over them again, keep them, as slices.Collect does", what)}
}
