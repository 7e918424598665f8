package mrclient_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spindle/spindle/mrclient"
	"github.com/spindle/spindle/mrclient/mrtest"
)

// The jobs' own code allocates nothing, and their output is compact, since the
// test kit allocates for each line of it.
func TestAWholeJobAllocatesNothingForARecord(t *testing.T) {
	type job = mrclient.Job[string, int]
	sum := func(values mrclient.Values[int]) (total int) {
		for value := range values.All() {
			total += value
		}
		return total
	}
	for name, change := range map[string]func(*job){
		"sorted":      func(*job) {},
		"folded":      func(j *job) { j.Combine = func(a, b int) int { return a + b } },
		"total order": func(j *job) { j.TotalOrder = true },
		"combined": func(j *job) {
			j.CombineGroup = func(_ *mrclient.Task, _ string, values mrclient.Values[int], emit func(int)) error {
				emit(sum(values))
				return nil
			}
		},
	} {
		j := job{
			Name: "allocations", Reduces: 2,
			Map: func(_ *mrclient.Task, line string, emit func(string, int)) error {
				for word := range mrclient.Words(line) {
					emit(word, 1)
				}
				return nil
			},
			Reduce: func(_ *mrclient.Task, word string, values mrclient.Values[int], emit func(string, int)) error {
				if total := sum(values); word == "common" {
					emit(word, total)
				}
				return nil
			},
		}
		change(&j)
		allocations := func(lines int) float64 {
			var input strings.Builder
			for i := range lines {
				fmt.Fprintf(&input, "common w%d a-word-too-long-for-a-slot-%d\n", i, i/2)
			}
			run := mrtest.Case{Files: map[string]string{"in/words": input.String()}, RunOnce: true}
			return testing.AllocsPerRun(1, func() { wantAnswer(t, run.Run(t, j), fmt.Sprint("common ", lines)) })
		}
		const lines = 100_000
		// Blocks and buffers allocate now and then.
		if each := (allocations(2*lines) - allocations(lines)) / lines; each > 0.02 {
			t.Errorf("%s: %.3f allocations for each further line", name, each)
		}
	}
}

func BenchmarkWords(b *testing.B) {
	line := strings.Repeat("of the people by those who would rather not ", 3)
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		for word := range mrclient.Words(line) {
			_ = word
		}
	}
}
