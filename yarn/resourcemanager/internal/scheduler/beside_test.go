package scheduler

import (
	"errors"
	"strings"
	"testing"

	"github.com/spindle/spindle/yarn"
)

func TestASizeMustFitBesideItsMaster(t *testing.T) {
	b := newBench(t, 1)
	master := b.held[0]
	want := func(maximum yarn.Resource, fits bool) {
		t.Helper()
		if got := b.cluster.MaximumBeside(master); got != maximum {
			t.Errorf("the maximum is %v, want %v", got, maximum)
		}
		err := b.cluster.CheckBeside(master, small)
		refused := errors.Is(err, yarn.ErrInvalidResourceRequest) && strings.Contains(err.Error(), "holds 1024 MB and 1 vcore")
		if fits && err != nil || !fits && !refused {
			t.Errorf("want fits=%t: %v", fits, err)
		}
	}
	want(yarn.Resource{}, false)

	// One node has the memory and another the vcores, which the maximum cannot show.
	b.addNode("memory", "/r", yarn.Resource{MemoryMB: 2048})
	b.addNode("vcores", "/r", yarn.Resource{MemoryMB: 512, VCores: 2})
	want(slots(2), false)

	b.addNode("twin", "/r", small)
	want(slots(2), true)
}

func TestAQueueReportAddsUpHeldAndWantedRoom(t *testing.T) {
	b := newBench(t, 2)
	b.addNode("a", "/r", yarn.Resource{MemoryMB: 2048 + 100, VCores: 3})
	b.ask(1, 0, small, "a=5 /r=5 *=5")
	tasks := b.expect("a a")
	b.AddAttempt(Attempt{ID: attemptID(3), MasterSize: small})
	// What is left on the node is less than any container.
	want := yarn.QueueReport{Name: "default", Used: slots(4), Pending: slots(4), Running: 2, Waiting: 1}
	if got := b.Report("default"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	b.Release(tasks[0])
	want.Used, want.Free, want.MasterRoom = slots(3), yarn.Resource{MemoryMB: 1124, VCores: 2}, yarn.Resource{MemoryMB: 1024, VCores: 2}
	if got := b.Report("default"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
