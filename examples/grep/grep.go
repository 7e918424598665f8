// Package grep counts the matches of a regular expression, and lists them with
// the most frequent first. One job counts, and a second sorts its output.
package grep

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/spindle/spindle/mrclient"
)

// Driver writes a line for each distinct match: its count, and then its text.
var Driver = mrclient.Driver[struct{}]{
	Name:    "grep",
	Summary: "Count the matches of a regular expression, or of one of its groups",
	Usage:   "IN OUT REGEX [GROUP]",
	Jobs:    []mrclient.Program{search, rank},
	Run: func(s *mrclient.Session, _ struct{}, args []string) (err error) {
		if len(args) != 3 && len(args) != 4 {
			return mrclient.ErrUsage
		}
		q := query{Pattern: args[2]}
		if len(args) == 4 {
			if q.Group, err = strconv.Atoi(args[3]); err != nil {
				return fmt.Errorf("%w: GROUP is %q, not a number", mrclient.ErrUsage, args[3])
			}
		}
		_, err = s.Chain(args[:1], args[1], search.With(q), rank)
		return err
	},
}

// query travels to the tasks. A compiled expression could not.
type query struct {
	Pattern string
	Group   int
}

var search = mrclient.Define("grep-search", "", query{}, func(q query) (job mrclient.Job[string, int64], err error) {
	pattern, err := regexp.Compile(q.Pattern)
	if err != nil {
		return job, fmt.Errorf("%w (REGEX has Go's syntax, without look-around or back-references)", err)
	}
	if q.Group < 0 || q.Group > pattern.NumSubexp() {
		return job, fmt.Errorf("REGEX has no group %d: GROUP must be from 0 to %d", q.Group, pattern.NumSubexp())
	}
	return mrclient.Job[string, int64]{
		Map: func(_ *mrclient.Task, line string, emit func(string, int64)) error {
			for _, bounds := range pattern.FindAllStringSubmatchIndex(line, -1) {
				// A group that took no part in the match starts at -1.
				if start, end := bounds[2*q.Group], bounds[2*q.Group+1]; start >= 0 {
					emit(line[start:end], 1)
				}
			}
			return nil
		},
		Combine: func(a, b int64) int64 { return a + b },
		// Unlike text, this keeps types, and matches that hold tabs, for the next job.
		Output: mrclient.SequenceFileOutput(),
	}, nil
})

var rank = mrclient.Job[int64, string]{
	Name:       "grep-sort",
	Inputs:     []mrclient.Input[int64, string]{mrclient.Read(mrclient.SequenceFile[string, int64](), swap)},
	Descending: true,
	Reduces:    1,
}

func swap(_ *mrclient.Task, match mrclient.Pair[string, int64], emit func(int64, string)) error {
	emit(match.Value, match.Key)
	return nil
}
