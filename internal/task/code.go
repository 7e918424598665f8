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

// Settle turns a job that has a Call into the one that its own executable would have submitted.
type Settle func(spec Spec, c *conf.Conf) (Spec, *conf.Conf, error)

// Code is what a job's author wrote, with its types erased.
type Code interface {
	// Plan runs once, in the MRAppMaster.
	Plan(ctx context.Context, job Job) (Plan, error)
	// Mapper prepares a map of a job that has reduces.
	Mapper(ctx context.Context, a *Attempt) Mapper
	// MapToOutput runs a map of a job that has none.
	MapToOutput(ctx context.Context, a *Attempt) error
	Reduce(ctx context.Context, a *Attempt, groups Groups) error
}

// Mapper is one map attempt's code.
type Mapper struct {
	Partition Partitioner
	// Combine may be nil.
	Combine Combiner
	// AnyOrder says that Combine has no need of ascending values.
	AnyOrder bool
	// Folds asks for a share of the map's buffers for a hash table.
	Folds bool
	// Run reads the split. tableBytes is that share, or 0.
	Run func(out Collector, tableBytes int) error
}

// Plan is a job cut into tasks.
type Plan struct {
	// Splits has one entry for each map, largest first.
	Splits  []record.Split
	Reduces int
	// Cuts are the encoded keys at which range partitions begin, from the second on.
	Cuts [][]byte
}
