package submit

import "github.com/spindle/spindle/internal/mrid"

// Observer hears of a job as it runs, from one goroutine.
type Observer interface {
	// Waiting gives the cluster's reason why the job cannot go on yet, each
	// time that it changes. An empty reason means that the wait is over.
	Waiting(reason string)
	Progressed(Progress)
	AttemptFailed(AttemptFailure)
}

// Progress is how far a job's tasks have come.
type Progress struct {
	Maps    Tasks
	Reduces Tasks
}

// Tasks sums up the maps or the reduces of a job.
type Tasks struct {
	Total     int
	Completed int
	// Progress runs from 0 to 1, and counts the work of running tasks too.
	Progress float64
}

// AttemptFailure is a failed try at a task, which may yet succeed.
type AttemptFailure struct {
	Attempt mrid.AttemptID
	Cause   string
}
