package jobevent_test

import (
	"testing"
	"time"

	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/jobevent"
	"github.com/spindle/spindle/internal/jobevent/jobeventtest"
	"github.com/spindle/spindle/internal/mrid"
)

func TestTasksAreOrderedWhateverOrderTheyStartIn(t *testing.T) {
	var sample jobeventtest.Sample
	want := []mrid.TaskID{
		sample.Attempt(mrid.Map, 2, 0).Task, sample.Attempt(mrid.Map, 10, 0).Task, sample.Attempt(mrid.Reduce, 0, 0).Task,
	}
	var job jobevent.Job
	for _, at := range []int{2, 1, 0} {
		job.Apply(jobevent.TaskStarted{Task: want[at]})
	}
	for at, task := range job.Tasks {
		if task.ID != want[at] || job.Task(task.ID) != task {
			t.Errorf("task %d is %s, want %s", at, task.ID, want[at])
		}
	}
	if maps, reduces := len(job.TasksOf(mrid.Map)), len(job.TasksOf(mrid.Reduce)); maps != 2 || reduces != 1 {
		t.Errorf("%d maps and %d reduces, want 2 and 1", maps, reduces)
	}
	foreign := want[0]
	foreign.Job.Sequence++
	if job.Task(foreign) != nil {
		t.Error("found the task of another job")
	}
}

func TestLostOutputReopensItsTask(t *testing.T) {
	sample := jobeventtest.Sample{Maps: 2, Reduces: 1}
	job, lost, rerun := sample.Job(), sample.Attempt(mrid.Map, 1, 0), sample.Attempt(mrid.Map, 1, 1)
	job.Apply(jobevent.AttemptFinished{Attempt: lost, State: jobevent.Killed})
	if task := job.Task(lost.Task); task.State != jobevent.Running || task.Deciding != nil {
		t.Errorf("the task is %s, decided by %v", task.State, task.Deciding)
	}
	if records := job.CountersOf(mrid.Map).Get(counters.MapInputRecords); records != 1000 {
		t.Errorf("%d input records, want only the other map's 1000", records)
	}
	job.Apply(jobevent.AttemptFinished{Attempt: rerun, State: jobevent.Succeeded})
	job.Apply(jobevent.TaskFinished{Task: rerun.Task, Attempt: rerun, State: jobevent.Succeeded})
	if task := job.Task(lost.Task); task.State != jobevent.Succeeded || task.Deciding.ID != rerun {
		t.Errorf("the task is %s, decided by %v", task.State, task.Deciding)
	}
}

func TestTally(t *testing.T) {
	const ms = time.Millisecond
	job := jobeventtest.Sample{Maps: 2, Reduces: 2}.Job()
	for kind, want := range map[mrid.TaskType]jobevent.Tally{
		mrid.Map:    {Succeeded: 2, Failed: 1, Mean: 1250 * ms},
		mrid.Reduce: {Succeeded: 2, Mean: 670 * ms, MeanShuffle: 400 * ms, MeanMerge: 70 * ms, MeanReduce: 200 * ms},
	} {
		if got := job.Tally(kind); got != want {
			t.Errorf("%s: %+v, want %+v", kind, got, want)
		}
	}
}
