package lifecycle

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/jobevent"
	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
	"github.com/spindle/spindle/yarn"
)

var tasksRun = counters.ID{Group: "test", Name: "tasks"}

// world is a cluster and its task processes, which take turns at random.
type world struct {
	t      *testing.T
	random *rand.Rand
	job    *Job
	now    time.Time
	plan   task.Plan

	nodes   []*simulatedNode
	rows    map[askKey]yarn.ResourceRequest
	news    yarn.AllocateResponse
	granted int64
	running []*process
	// answers are those to the job's actions, delivered in any order.
	answers []func()
	faults  int

	slowStart float64
	history   jobevent.Job
	// committed is the attempt whose files each task's folder holds.
	committed map[mrid.TaskID]mrid.AttemptID
	mapsDone  int
	killed    bool
	finished  bool
}

type simulatedNode struct {
	id   yarn.NodeID
	free yarn.Resource
}

type process struct {
	yarn.Container
	node     *simulatedNode
	launched bool
	doomed   bool
	attempt  *mrid.AttemptID
	wrote    bool
}

func newWorld(t *testing.T, seed uint64, c *conf.Conf, maps, reduces int, slots []int) *world {
	w := &world{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), now: epoch, job: New(testJob, c, times(slot, 4)),
		plan: task.Plan{Splits: make([]record.Split, maps), Reduces: reduces}, slowStart: conf.ReduceSlowStart.Get(c),
		rows: map[askKey]yarn.ResourceRequest{}, committed: map[mrid.TaskID]mrid.AttemptID{},
	}
	for i, count := range slots {
		w.nodes = append(w.nodes, &simulatedNode{yarn.NodeID{Host: fmt.Sprint("host", i)}, times(slot, count)})
	}
	return w
}

// run takes the job to its end, and fails the test if it does not get there.
func (w *world) run(maxSteps int) {
	w.job.Planned(w.now, w.plan, nil)
	for step := 0; !w.finished; step++ {
		if step == maxSteps {
			w.t.Fatalf("stuck at %+v", w.job.Report())
		}
		w.now = w.now.Add(100 * time.Millisecond)
		switch roll := w.random.IntN(100); {
		case roll < 20:
			w.allocate()
		case roll < 40 && len(w.answers) > 0:
			at := w.random.IntN(len(w.answers))
			answer := w.answers[at]
			w.answers = slices.Delete(w.answers, at, at+1)
			answer()
		case len(w.running) == 0:
		case roll < 44 && w.faults > 0:
			w.faults--
			w.fault(w.running[w.random.IntN(len(w.running))])
		default:
			w.work(w.running[w.random.IntN(len(w.running))])
		}
		for _, action := range w.job.Actions() {
			w.perform(action)
		}
	}
}

// allocate is a scheduler that grants by priority and ignores locality.
func (w *world) allocate() {
	request := w.job.Ask()
	for _, row := range request.Asks {
		if row.Count < 0 {
			w.t.Fatalf("asked for %+v", row)
		}
		w.rows[askKey{row.Priority, row.Place}] = row
	}
	for _, id := range request.Releases {
		w.end(w.find(id), yarn.ExitAborted)
	}
	for _, priority := range []yarn.Priority{5, 10, 20} {
		row := w.rows[askKey{priority, yarn.Anywhere}]
		for _, node := range w.nodes {
			for ; row.Count > 0 && row.Size.FitsIn(node.free); row.Count-- {
				w.granted++
				grant := yarn.Container{ID: yarn.ContainerID{Sequence: w.granted}, Node: node.id, Size: row.Size, Priority: priority}
				node.free = node.free.Sub(grant.Size)
				w.running = append(w.running, &process{Container: grant, node: node})
				w.news.Allocated = append(w.news.Allocated, grant)
			}
		}
		w.rows[askKey{priority, yarn.Anywhere}] = row
	}
	for _, node := range w.nodes {
		w.news.Headroom = w.news.Headroom.Add(node.free)
	}
	news := w.news
	w.news = yarn.AllocateResponse{}
	w.job.Allocated(w.now, news)
}

func (w *world) find(id yarn.ContainerID) *process {
	if at := slices.IndexFunc(w.running, func(p *process) bool { return p.ID == id }); at >= 0 {
		return w.running[at]
	}
	return nil
}

func (w *world) end(p *process, status int) {
	if p != nil {
		w.running = slices.DeleteFunc(w.running, func(other *process) bool { return other == p })
		p.node.free = p.node.free.Add(p.Size)
		w.news.Completed = append(w.news.Completed, yarn.ContainerStatus{ID: p.ID, ExitStatus: status})
	}
}

func (w *world) work(p *process) {
	switch {
	case p.doomed:
		w.end(p, yarn.ExitKilledByMaster)
	case !p.launched || w.job.IsLaunching(p.ID):
	case p.attempt == nil:
		if assignment, found := w.job.Next(p.ID); found {
			p.attempt, p.wrote = &assignment.ID, false
		} else {
			w.end(p, 0)
		}
	case p.attempt.Task.Type == mrid.Reduce && !p.wrote && w.mapsDone < len(w.plan.Splits):
		// Still shuffling.
	case !p.wrote:
		if p.wrote = true; w.job.AskToCommit(*p.attempt) == nil {
			w.committed[p.attempt.Task] = *p.attempt
		}
	default:
		_ = w.job.Done(w.now, *p.attempt, task.Status{Counters: counters.Values{tasksRun.Group: {tasksRun.Name: 1}}})
		p.attempt = nil
	}
}

func (w *world) fault(p *process) {
	switch roll := w.random.IntN(21); {
	case roll < 5 && p.attempt != nil:
		w.job.Failed(w.now, *p.attempt, task.Status{}, "boom", false)
		p.attempt = nil
	case roll < 10:
		w.end(p, 137)
	case roll < 15:
		w.end(p, yarn.ExitPreempted)
	case roll < 20:
		// The node comes back empty, on another port.
		for _, other := range slices.Clone(w.running) {
			if other.node == p.node {
				w.end(other, yarn.ExitAborted)
			}
		}
		w.news.UpdatedNodes = append(w.news.UpdatedNodes, yarn.NodeReport{ID: p.node.id, State: yarn.NodeLost})
		p.node.id.Port++
	default:
		w.killed = true
		w.job.Kill(w.now, "killed")
	}
}

func (w *world) perform(action Action) {
	later := func(answer func()) { w.answers = append(w.answers, answer) }
	switch action := action.(type) {
	case SetUp:
		later(func() { w.job.SetUpDone(w.now, nil) })
	case Launch:
		var err error
		if p := w.find(action.Container.ID); p != nil {
			p.launched = true
		} else {
			err = errors.New("no such container")
		}
		later(func() { w.job.Launched(w.now, action.Container.ID, 1, err) })
	case Stop:
		if p := w.find(action.Container.ID); p != nil {
			p.doomed = true
		}
		later(func() { w.job.Stopped(w.now, action.Container.ID, nil) })
	case Commit:
		if len(action.Tasks) != len(w.plan.Splits)+w.plan.Reduces {
			w.t.Fatalf("commit of only %d tasks", len(action.Tasks))
		}
		later(func() { w.job.CommitDone(w.now, nil) })
	case Abort:
		for _, p := range w.running {
			if p.attempt != nil {
				w.t.Fatalf("abort while %s may be writing", p.attempt)
			}
		}
		later(func() { w.job.AbortDone(w.now, nil) })
	case Record:
		w.observe(action.Event)
	case Finish:
		w.finished = true
	}
}

func (w *world) observe(event jobevent.Event) {
	switch e := event.(type) {
	case jobevent.TaskStarted:
		if e.Task.Type == mrid.Reduce {
			var everDone int
			for _, t := range w.history.TasksOf(mrid.Map) {
				if _, found := w.committed[t.ID]; found {
					everDone++
				}
			}
			if need := math.Ceil(w.slowStart*float64(len(w.plan.Splits)) - slack); float64(everDone) < need {
				w.t.Fatalf("%s started after %d maps, not %g", e.Task, everDone, need)
			}
		}
	case jobevent.AttemptFinished:
		if e.Attempt.Task.Type == mrid.Map && e.State == jobevent.Succeeded {
			w.mapsDone++
		} else if w.history.Attempt(e.Attempt).State == jobevent.Succeeded {
			w.mapsDone--
		}
	}
	w.history.Apply(event)
}

func (w *world) checkEnd(maxAttempts int) {
	mostFailures := 0
	for _, t := range w.history.Tasks {
		failures := 0
		for _, a := range t.Attempts {
			switch a.State {
			case jobevent.Running:
				w.t.Errorf("%s never ended", a.ID)
			case jobevent.Failed:
				failures++
			}
		}
		mostFailures = max(mostFailures, failures)
		if w.history.State == jobevent.Succeeded && t.Deciding.ID != w.committed[t.ID] {
			w.t.Errorf("%s succeeded, but the files are those of %s", t.Deciding.ID, w.committed[t.ID])
		}
	}
	state := w.history.State
	if mostFailures > maxAttempts || (state == jobevent.Failed) != (mostFailures == maxAttempts) || state == jobevent.Killed && !w.killed {
		w.t.Errorf("the job is %s after %d failures of a task", state, mostFailures)
	}
	if got, want := w.history.Counters.Get(tasksRun), w.history.CountersOf(mrid.Map).Get(tasksRun)+w.history.CountersOf(mrid.Reduce).Get(tasksRun); got != want {
		w.t.Errorf("the job counted %d tasks, and its tasks %d", got, want)
	}
	// Whatever is left must go by itself, with nothing asked for.
	for range 3 {
		w.allocate()
		for _, p := range slices.Clone(w.running) {
			w.work(p)
		}
	}
	if len(w.running) > 0 || w.job.held != (yarn.Resource{}) || w.job.leaving != (yarn.Resource{}) {
		w.t.Errorf("%d containers are left, and the job holds %s", len(w.running), w.job.held)
	}
	for key, row := range w.rows {
		if row.Count != 0 {
			w.t.Errorf("still asking for %d at %v", row.Count, key)
		}
	}
}

func TestRandomSchedules(t *testing.T) {
	ends := map[jobevent.State]int{}
	for seed := range uint64(1500) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			c, maxAttempts := conf.New(), 1+random.IntN(4)
			conf.MapMaxAttempts.Set(c, maxAttempts)
			conf.ReduceMaxAttempts.Set(c, maxAttempts)
			conf.ReuseContainers.Set(c, random.IntN(2) == 0)
			conf.ReduceSlowStart.Set(c, []float64{0, 0.05, 0.5, 1}[random.IntN(4)])
			conf.ReduceRampUpLimit.Set(c, []float64{0, 0.5, 1}[random.IntN(3)])
			mapSlots, reduceSlots := 1+random.IntN(2), 1+random.IntN(2)
			conf.MapVCores.Set(c, mapSlots)
			conf.ReduceMemoryMB.Set(c, 1024*reduceSlots)
			slots := []int{max(mapSlots, reduceSlots) + random.IntN(3), random.IntN(4), random.IntN(2)}

			w := newWorld(t, seed, c, random.IntN(25), random.IntN(6), slots)
			for index := range w.plan.Splits {
				for range random.IntN(3) {
					w.plan.Splits[index].Replicas = append(w.plan.Splits[index].Replicas, vfs.Replica{Host: fmt.Sprint("host", random.IntN(4))})
				}
			}
			w.faults = random.IntN(8)
			w.run(50_000)
			w.checkEnd(maxAttempts)
			ends[w.history.State]++
		})
	}
	t.Log(ends)
}

func TestReduceOverlapsMapsOnThreeSlots(t *testing.T) {
	for seed := range uint64(50) {
		w := newWorld(t, seed, conf.New(), 16, 2, []int{3})
		w.run(10_000)
		maps, reduces := w.history.TasksOf(mrid.Map), w.history.TasksOf(mrid.Reduce)
		if !reduces[0].StartTime.Before(maps[len(maps)-1].StartTime) {
			t.Errorf("seed %d: no reduce started before the last map", seed)
		}
	}
}

// An event that looked at every task would keep this from ever finishing.
func TestHundredThousandMaps(t *testing.T) {
	w := newWorld(t, 1, conf.New(), 100_000, 3, []int{8, 8})
	w.run(2_000_000)
	if report := w.job.Report(); report.State != jobevent.Succeeded || report.Counters.Get(tasksRun) != 100_003 {
		t.Errorf("the job is %s after %d tasks", report.State, report.Counters.Get(tasksRun))
	}
}
