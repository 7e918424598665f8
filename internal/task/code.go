package task

import (
	"context"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/vfs"
)

// Job is a submitted job, rebuilt in this process.
type Job struct {
	Spec Spec
	Conf *conf.Conf
	FS   vfs.FS
	Code Code
}

// Lookup rebuilds a job's code from its name and parameters.
type Lookup func(spec Spec, c *conf.Conf) (Code, error)

// Code is what a job's author wrote, with its types erased.
type Code interface {
	// Plan runs once, in the MRAppMaster.
	Plan(ctx context.Context, job Job) (Plan, error)
}

// Plan is a job cut into tasks.
type Plan struct {
	// Splits has one entry for each map, largest first.
	Splits  []record.Split
	Reduces int
	// Cuts are the encoded keys at which range partitions begin, from the second on.
	Cuts [][]byte
}
