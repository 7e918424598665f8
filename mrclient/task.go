package mrclient

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
)

// Task is the map or reduce attempt that a job's code is running in. Context,
// Counter, SetStatus and Logf may be called from any goroutine.
type Task struct {
	ctx     context.Context
	attempt *task.Attempt
	// file and offset locate a map's current record. offset is nil between files.
	file      vfs.Path
	shownFile string
	offset    func() int64
	// skip sets a map's current record aside as bad.
	skip func(cause error) error
	// collector takes a map's records if there is a shuffle.
	collector task.Collector
	named     namedFiles
	// compressor serves all the files that compress piece by piece.
	compressor *codec.Compressor
	// outputErr is the first error in writing a file of the output.
	outputErr error
	// readLimit, if not 0, ends each range of input after so many records.
	readLimit   int64
	maxCounters int
}

func newTask(ctx context.Context, a *task.Attempt) *Task {
	return &Task{ctx: ctx, attempt: a, maxCounters: conf.MaxCounters.Get(a.Job.Conf)}
}

// failed returns the first error of emit, which has no way to return one.
func (t *Task) failed() error {
	if t.outputErr != nil || t.collector == nil {
		return t.outputErr
	}
	return t.collector.Err()
}

// Context is cancelled when the attempt is no longer wanted.
func (t *Task) Context() context.Context { return t.ctx }

// ID is the attempt's, such as attempt_1700000000000_0001_m_000003_0.
func (t *Task) ID() string { return t.attempt.ID.String() }

// Index is the task's number among the job's maps, or among its reduces.
func (t *Task) Index() int { return t.attempt.ID.Task.Index }

// File is the path of the file that a map's current record came from: a plain
// path for a local file, else a URI. It is empty in a reduce.
func (t *Task) File() string { return t.shownFile }

func (t *Task) enterFile(file vfs.Path) {
	if t.file, t.shownFile = file, ""; !file.IsZero() {
		t.shownFile = file.Display()
	}
}

// Offset is where in File the current record starts, counted after decompression.
func (t *Task) Offset() int64 {
	if t.offset == nil {
		return 0
	}
	return t.offset()
}

// Setting returns the value of a configuration key, or "".
func (t *Task) Setting(key string) string {
	value, _ := t.attempt.Job.Conf.Lookup(key)
	return value
}

// SetStatus sets the line that is shown beside the attempt's progress.
func (t *Task) SetStatus(status string) { t.attempt.SetMessage(status) }

// Logf writes a line to the container's log.
func (t *Task) Logf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s %s %s\n", time.Now().Format(time.DateTime), t.ID(), fmt.Sprintf(format, args...))
}

// Counter is a number that is summed over a job's successful attempts.
type Counter struct{ cell *atomic.Int64 }

// maxCounterName bounds a group and a name, in bytes. Longer ones are cut, as in Hadoop.
const maxCounterName = 256

// Counter finds or starts a counter. Keep the result to count faster. A job
// fails if it starts more than mapreduce.job.counters.max.
func (t *Task) Counter(group, name string) Counter {
	id := counters.ID{Group: group[:min(len(group), maxCounterName)], Name: name[:min(len(name), maxCounterName)]}
	cell := t.attempt.Counters.Counter(id)
	if t.attempt.Counters.Len() > t.maxCounters {
		panic(task.Failure{Cause: counters.TooMany(t.maxCounters, conf.MaxCounters.Name())})
	}
	return Counter{cell}
}

// Add raises the counter.
func (c Counter) Add(amount int64) { c.cell.Add(amount) }

// whereInInput describes a map's current record, for the report of a failure.
func (t *Task) whereInInput() string {
	switch {
	case t.file.IsZero():
		return ""
	case t.offset == nil:
		return "after the last record of " + t.File()
	}
	return "at offset " + strconv.FormatInt(t.offset(), 10) + " of " + t.File()
}
