package mrclient_test

import (
	"sync"
	"testing"

	"github.com/spindle/spindle/mrclient"
)

func TestEmittingFromTwoGoroutinesAtOnceFailsTheJob(t *testing.T) {
	type job = mrclient.Job[string, int]
	// Each gives the job code that runs inside emit, and so can hold one call open.
	for name, hook := range map[string]func(j *job, inside func()){
		"to the sort": func(j *job, inside func()) {
			j.MapOnly, j.Reduces, j.Partition = false, 2, func(string, int) int { inside(); return 0 }
		},
		"to a fold": func(j *job, inside func()) {
			j.MapOnly, j.Combine = false, func(a, b int) int { inside(); return a + b }
		},
		"to a file": func(j *job, inside func()) {
			j.Output = mrclient.EncodedOutput(func(dst []byte, key string, _ int) []byte { inside(); return append(dst, key...) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			var overlap func()
			j := emitting(textOutput, func(_ *mrclient.Task, emit func(string, int)) {
				var refusal any
				overlap = func() {
					overlap = func() {}
					var other sync.WaitGroup
					other.Go(func() {
						defer func() { refusal = recover() }()
						emit("b", 1)
					})
					other.Wait()
				}
				for range 1000 {
					emit("a", 1)
				}
				if refusal != nil {
					panic(refusal)
				}
			})
			hook(&j, func() { overlap() })
			wantNoOutputBecause(t, toOut(), j, "emit was called from two goroutines at once")
		})
	}
}
