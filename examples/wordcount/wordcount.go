// Package wordcount counts how often each word occurs.
package wordcount

import "github.com/spindle/spindle/mrclient"

// Job writes each word with its count.
var Job = mrclient.Job[string, int64]{
	Name:    "wordcount",
	Summary: "Count how often each word occurs",
	Map: func(_ *mrclient.Task, line string, emit func(string, int64)) error {
		for word := range mrclient.Words(line) {
			emit(word, 1)
		}
		return nil
	},
	Combine: func(a, b int64) int64 { return a + b },
}
