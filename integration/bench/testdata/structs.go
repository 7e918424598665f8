// Command structs counts each word's occurrences and bytes, in a struct.
package main

import "github.com/spindle/spindle/mrclient"

type tally struct{ Count, Bytes int64 }

var job = mrclient.Job[string, tally]{
	Name: "structs",
	Map: func(_ *mrclient.Task, line string, emit func(string, tally)) error {
		for word := range mrclient.Words(line) {
			emit(word, tally{1, int64(len(word))})
		}
		return nil
	},
	Combine: func(a, b tally) tally { return tally{a.Count + b.Count, a.Bytes + b.Bytes} },
}

func main() { mrclient.Main(job) }
