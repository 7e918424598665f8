package jobevent

import (
	"time"

	"github.com/spindle/spindle/internal/mrid"
)

// Tally sums up the attempts of a job's maps or of its reduces.
type Tally struct {
	Succeeded, Failed, Killed int
	// Mean is over the attempts that succeeded. For reduces, it is made up of
	// the three phases that follow.
	Mean                               time.Duration
	MeanShuffle, MeanMerge, MeanReduce time.Duration
}

// Tally sums up the attempts of one type of task.
func (j *Job) Tally(kind mrid.TaskType) Tally {
	var t Tally
	for _, attempt := range j.AttemptsOf(kind) {
		switch attempt.State {
		case Failed:
			t.Failed++
		case Killed:
			t.Killed++
		case Succeeded:
			t.Succeeded++
			t.Mean += Elapsed(attempt.StartTime, attempt.FinishTime)
			t.MeanShuffle += Elapsed(attempt.StartTime, attempt.Phases.Shuffle)
			t.MeanMerge += Elapsed(attempt.Phases.Shuffle, attempt.Phases.Sort)
			t.MeanReduce += Elapsed(attempt.Phases.Sort, attempt.FinishTime)
		}
	}
	for _, sum := range []*time.Duration{&t.Mean, &t.MeanShuffle, &t.MeanMerge, &t.MeanReduce} {
		*sum /= time.Duration(max(t.Succeeded, 1))
	}
	return t
}

// Elapsed is zero if either time is not known, or if clocks disagree on their order.
func Elapsed(start, end time.Time) time.Duration {
	if start.IsZero() || end.IsZero() {
		return 0
	}
	return max(end.Sub(start), 0)
}
