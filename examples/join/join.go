// Package join joins two tables on their first column. Each has a mapper of its
// own, and neither need be sorted or partitioned beforehand.
package join

import "github.com/spindle/spindle/mrclient"

// Flags are the command line's options.
type Flags struct {
	Unmatched bool `flag:"unmatched" help:"keep rows that have no partner, in OUT/_left and OUT/_right"`
}

// Driver writes the key and the rest of both rows, for each pair with equal keys.
// One key's left rows are held in memory, so the smaller table goes on the left.
var Driver = mrclient.Driver[Flags]{
	Name:    "join",
	Summary: "Join two tab-separated tables on their first column",
	Usage:   "LEFT RIGHT OUT",
	Jobs:    []mrclient.Program{job}, Detachable: true,
	Run: func(s *mrclient.Session, flags Flags, args []string) error {
		if len(args) != 3 {
			return mrclient.ErrUsage
		}
		_, err := s.Run(job.With(tables{args[0], args[1], flags.Unmatched}), nil, args[2])
		return err
	},
}

type tables struct {
	Left, Right   string
	KeepUnmatched bool
}

type side uint8

const (
	left side = iota
	right
)

// row sorts by its first field, so a key's left rows arrive before its right ones.
type row struct {
	Side side
	Rest string
}

// The underscore hides these folders from a job that reads the joined rows.
var (
	leftOnly  = mrclient.NamedOutput[string, string]{Name: "_left/part"}
	rightOnly = mrclient.NamedOutput[string, string]{Name: "_right/part"}
)

var job = mrclient.Define("join", "", tables{}, func(p tables) (mrclient.Job[string, row], error) {
	return mrclient.Job[string, row]{
		Inputs:       []mrclient.Input[string, row]{left.read(p.Left), right.read(p.Right)},
		Reducer:      mrclient.ReduceTo(p.pair),
		NamedOutputs: []mrclient.AnyNamedOutput{leftOnly, rightOnly},
	}, nil
})

func (s side) read(path string) mrclient.Input[string, row] {
	return mrclient.Read(mrclient.KeyValueLines(), func(_ *mrclient.Task, line mrclient.KeyValue, emit func(string, row)) error {
		if line.Key != "" || line.Value != "" {
			emit(line.Key, row{s, line.Value})
		}
		return nil
	}, path)
}

func (p tables) pair(t *mrclient.Task, key string, rows mrclient.Values[row], emit func(string, string)) error {
	var lefts []string
	matched := false
	for r := range rows.All() {
		switch {
		case r.Side == left:
			lefts = append(lefts, r.Rest)
		case len(lefts) > 0:
			matched = true
			for _, rest := range lefts {
				emit(key, rest+"\t"+r.Rest)
			}
		case p.KeepUnmatched:
			rightOnly.Emit(t, key, r.Rest)
		}
	}
	if p.KeepUnmatched && !matched {
		for _, rest := range lefts {
			leftOnly.Emit(t, key, rest)
		}
	}
	return nil
}
