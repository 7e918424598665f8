package scheduler

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/spindle/spindle/yarn"
)

var small = yarn.Resource{MemoryMB: 1024, VCores: 1}

func slots(n int) yarn.Resource { return yarn.Resource{MemoryMB: 1024 * int64(n), VCores: n} }

func attemptID(application int32) yarn.AttemptID {
	return yarn.AttemptID{Application: yarn.ApplicationID{Sequence: application}, Number: 1}
}

// bench is a FIFO scheduler with a locality delay of a second.
type bench struct {
	Scheduler
	t       *testing.T
	cluster *Cluster
	now     time.Time
	wake    time.Time
	held    []Allocation
}

// newBench starts the given number of applications, whose masters fill a node of their own.
func newBench(t *testing.T, applications int) *bench {
	cluster := NewCluster(Limits{Minimum: yarn.Resource{MemoryMB: 128, VCores: 1}, Maximum: slots(4)})
	b := &bench{Scheduler: NewFIFO(cluster, Options{LocalityDelay: time.Second, MasterShare: 1}), t: t, cluster: cluster, now: time.Unix(1, 0)}
	b.addNode("masters", "/m", slots(applications))
	for n := range int32(applications) {
		b.AddAttempt(Attempt{ID: attemptID(n + 1), MasterSize: small})
	}
	b.expect(strings.TrimSpace(strings.Repeat("masters ", applications)))
	return b
}

func (b *bench) addNode(host, rack string, capacity yarn.Resource) {
	b.cluster.AddNode(yarn.NodeID{Host: host}, rack, capacity)
}

// ask takes rows such as "a=1 /r=1 *=2!", where the mark makes a row strict.
func (b *bench) ask(application int32, priority yarn.Priority, size yarn.Resource, rows string) {
	for text := range strings.FieldsSeq(rows) {
		row := yarn.ResourceRequest{Priority: priority, Size: size}
		text, row.Strict = strings.CutSuffix(text, "!")
		if _, err := fmt.Sscan(strings.Replace(text, "=", " ", 1), &row.Place, &row.Count); err != nil {
			b.t.Fatal(err)
		}
		b.Ask(attemptID(application), []yarn.ResourceRequest{row})
	}
}

// expect schedules, and checks the hosts that were chosen.
func (b *bench) expect(hosts string) []Allocation {
	b.t.Helper()
	var allocations []Allocation
	allocations, b.wake = b.Schedule(b.now)
	b.held = append(b.held, allocations...)
	var got []string
	for _, a := range allocations {
		got = append(got, a.Node.Host)
	}
	if strings.Join(got, " ") != hosts {
		b.t.Fatalf("allocated on %q, want %q", got, hosts)
	}
	return allocations
}

func (b *bench) expectAfter(wait time.Duration, hosts string) {
	b.t.Helper()
	if got := b.wake.Sub(b.now); got != wait {
		b.t.Fatalf("asked to be woken in %v, want %v", got, wait)
	}
	b.now = b.wake.Add(-time.Nanosecond)
	b.expect("")
	b.now = b.wake
	b.expect(hosts)
}

func (b *bench) releaseOn(host string) {
	for i, a := range b.held {
		if a.Node.Host == host {
			b.Release(a)
			b.held = append(b.held[:i], b.held[i+1:]...)
			return
		}
	}
	b.t.Fatalf("nothing is held on %s", host)
}

// twoRacks has one slot on each of a and b in /r, and c in /s.
func twoRacks(t *testing.T) *bench {
	b := newBench(t, 1)
	b.addNode("a", "/r", small)
	b.addNode("b", "/r", small)
	b.addNode("c", "/s", small)
	return b
}

func TestFirstPlacement(t *testing.T) {
	for name, test := range map[string]struct{ rows, want string }{
		"a named host":                           {"c=1 /s=1 *=1", "c"},
		"only the total is granted":              {"b=1 c=1 /r=1 /s=1 *=1", "b"},
		"hosts without a total ask for nothing":  {"a=1 /r=1", ""},
		"a host with no node is not waited for":  {"x=1 /t=1 *=1", "a"},
		"but its rack is preferred":              {"x=1 /s=1 *=1", "c"},
		"what has no host to wait for goes on":   {"a=2 /r=2 *=3", "a b"},
		"a busy host is waited for":              {"a=3 /r=3 *=3", "a"},
		"strict hosts":                           {"x=1 c=1 /s=2! *=2!", "c"},
		"strict racks":                           {"/r=3 *=3!", "a b"},
		"a strict rack is shut to other demands": {"/r=0! *=3", "c"},
	} {
		t.Run(name, func(t *testing.T) {
			b := twoRacks(t)
			b.ask(1, 0, small, test.rows)
			b.expect(test.want)
		})
	}
}

func TestDelayRelaxesToTheRackAndThenToAnywhere(t *testing.T) {
	b := twoRacks(t)
	b.ask(1, 0, small, "a=3 /r=3 *=3")
	b.expect("a")
	b.expectAfter(time.Second, "b")
	b.expectAfter(time.Second, "c")
	if !b.wake.IsZero() {
		t.Error("wants waking with nothing left to do")
	}
}

func TestDelayIsNotSpentWhileTheClusterIsFull(t *testing.T) {
	b := twoRacks(t)
	b.ask(1, 0, small, "*=3")
	b.expect("a b c")
	b.ask(1, 0, small, "a=1 /r=1 *=1")
	b.expect("")
	b.now = b.now.Add(time.Hour)
	b.releaseOn("b")
	b.expect("")
	b.releaseOn("a")
	b.expect("a")
}

func TestABusyHostCannotKeepOthersIdle(t *testing.T) {
	b := twoRacks(t)
	b.ask(1, 0, small, "a=99 /r=99 *=99")
	b.expect("a")
	b.now = b.now.Add(900 * time.Millisecond)
	b.releaseOn("a")
	b.expect("a")
	b.expectAfter(100*time.Millisecond, "b")
}

func TestWaitEndsWhenTheHostCannotServe(t *testing.T) {
	for name, change := range map[string]func(*bench){
		"out of touch": func(b *bench) { b.cluster.SetUsable(yarn.NodeID{Host: "a"}, false) },
		"blacklisted":  func(b *bench) { b.Blacklist(attemptID(1), []string{"a"}, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			b := twoRacks(t)
			b.ask(1, 0, small, "a=2 /r=2 *=2")
			b.expect("a")
			change(b)
			b.expect("b")
		})
	}
}

func TestEqualNodesShareTheWork(t *testing.T) {
	b := newBench(t, 1)
	for _, host := range []string{"a", "b", "c"} {
		b.addNode(host, "/r", slots(4))
	}
	for _, host := range []string{"a", "b", "c"} {
		b.ask(1, 0, small, "*=1")
		b.expect(host)
		b.releaseOn(host)
	}
	b.ask(1, 0, small, "*=6")
	b.expect("a b c a b c")
}

func TestOrderOfService(t *testing.T) {
	b := newBench(t, 2)
	b.ask(2, 1, small, "*=9")
	b.ask(1, 20, small, "*=1")
	b.ask(1, 10, small, "*=1")
	b.ask(1, 5, slots(4), "*=1") // does not fit, and holds up nothing
	b.addNode("a", "/r", slots(3))
	var got []string
	for _, a := range b.expect("a a a") {
		got = append(got, fmt.Sprintf("%d:%d", a.Attempt.Application.Sequence, a.Priority))
	}
	if want := "1:10 1:20 2:1"; strings.Join(got, " ") != want {
		t.Errorf("served application:priority %q, want %q", got, want)
	}
}

func TestRevokedAllocationIsWantedAgain(t *testing.T) {
	b := twoRacks(t)
	b.ask(1, 0, small, "c=1 /s=1! *=1!")
	b.Revoke(b.expect("c")[0])
	b.Release(b.expect("c")[0])
	b.expect("")
}

func TestHeadroomLeavesOutWhatCannotBeUsed(t *testing.T) {
	b, id := twoRacks(t), attemptID(1)
	expect := func(want yarn.Resource, cause Cause) {
		t.Helper()
		if got, why := b.Headroom(id), b.Explain(id); got != want || why.Cause != cause {
			t.Errorf("headroom %v and %+v, want %v and cause %d", got, why, want, cause)
		}
	}
	expect(slots(3), NotWaiting)
	b.Blacklist(id, []string{"a", "/r"}, nil)
	expect(slots(1), NotWaiting)
	b.ask(1, 0, small, "*=2")
	b.expect("c")
	expect(slots(0), NodesRefused)
	b.Blacklist(id, nil, []string{"a", "/r"})
	b.ask(1, 0, small, "*=0")
	b.ask(1, 0, slots(2), "*=1")
	expect(slots(0), NoRoom)
}

func TestSizes(t *testing.T) {
	b := newBench(t, 1)
	b.addNode("wide", "/r", yarn.Resource{MemoryMB: 1024, VCores: 8})
	b.addNode("deep", "/r", yarn.Resource{MemoryMB: 3000, VCores: 1})
	if got, want := b.cluster.MaximumAllocation(), (yarn.Resource{MemoryMB: 2944, VCores: 4}); got != want {
		t.Errorf("maximum %v, want %v", got, want)
	}
	for size, want := range map[yarn.Resource]string{
		{MemoryMB: 2945, VCores: 1}:      "the largest can give 2944 MB and 1 vcore",
		{MemoryMB: 2048, VCores: 2}:      "more than any node can give",
		{MemoryMB: 1<<63 - 1, VCores: 1}: "limit of 4096 MB: ask for less, or raise yarn.scheduler.maximum-allocation-mb",
		{MemoryMB: 1, VCores: 5}:         "limit of 4 vcores",
		{MemoryMB: -1}:                   "negative",
	} {
		if err := b.cluster.Check(size); !errors.Is(err, yarn.ErrInvalidResourceRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", size, err, want)
		}
	}
	b.ask(1, 0, yarn.Resource{MemoryMB: 129}, "*=1")
	if got, want := b.expect("wide")[0].Size, (yarn.Resource{MemoryMB: 256, VCores: 1}); got != want {
		t.Errorf("granted %v, want %v", got, want)
	}
}
