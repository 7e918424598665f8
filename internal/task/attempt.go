package task

import (
	"io"

	"github.com/spindle/spindle/internal/counters"
)

// Attempt is what the shuffle and a job's code see of the attempt they run in.
type Attempt struct {
	Assignment
	Job         Job
	LocalDirs   []string
	MemoryBytes int64
	Counters    *counters.Set
	// SetProgress takes the share of the map's or the reduce's input that has been read.
	SetProgress func(share float64)
	SetMessage  func(message string)
	// CreateOutput makes an unbuffered file of the job's output. Closing it syncs it.
	CreateOutput func(name string) (io.WriteCloser, error)
	// Where is set by the job's code. After a failure it describes the record
	// that was in hand, or is empty.
	Where func() string
}
