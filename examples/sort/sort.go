// Package sort sorts lines by their bytes.
package sort

import "github.com/spindle/spindle/mrclient"

// Job needs no reducer: each line is a key, and the shuffle sorts keys.
var Job = mrclient.Job[string, struct{}]{
	Name:    "sort",
	Summary: "Sort lines by their bytes; the part files, joined in order, are sorted",
	Map: func(_ *mrclient.Task, line string, emit func(string, struct{})) error {
		emit(line, struct{}{})
		return nil
	},
	TotalOrder: true,
}
