package lifecycle

import (
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/jobevent"
	"github.com/spindle/spindle/internal/mrwire"
)

// maxFailures bounds the failed attempts that a report lists. History has all.
const maxFailures = 100

// Report is the job as it stands, less what the job's Spec says.
func (j *Job) Report() mrwire.Report {
	report := mrwire.Report{
		ID: j.id, State: jobevent.Running, StartTime: j.startTime, Uber: j.uber,
		Maps: j.summarize(&j.maps), Reduces: j.summarize(&j.reduces),
		Failures: j.failures[:len(j.failures):len(j.failures)],
	}
	if !j.finishTime.IsZero() {
		report.State, report.FinishTime = jobevent.State(j.state), j.finishTime
		report.Diagnostics, report.Counters = j.diagnostics, j.Counters()
	}
	return report
}

func (j *Job) summarize(g *group) mrwire.Tasks {
	tasks := mrwire.Tasks{Total: len(g.tasks), Running: g.assigned, Succeeded: g.succeeded}
	switch {
	case j.startTime.IsZero():
	case g.isDone():
		tasks.Progress = 1
	default:
		tasks.Progress = min(max(g.progress/float64(len(g.tasks)), 0), 1)
	}
	return tasks
}

// Counters sums the job's own counters and those of the attempts that have
// succeeded or are running.
func (j *Job) Counters() counters.Values {
	values := j.ledger.values()
	for _, c := range j.containers {
		if c.attempt != nil {
			values.Merge(c.attempt.status.Counters)
		}
	}
	return values
}

func (j *Job) noteFailure(a *attempt, cause string, retried bool) {
	if len(j.failures) < maxFailures || !retried {
		j.failures = append(j.failures, mrwire.Failure{Attempt: a.id(), Host: a.node.Host, Cause: cause, Retried: retried})
	}
}

// ledger keeps totals of counters. A finished map's share must be remembered in
// case its output is lost, so counters are numbered and a share is a short list.
type ledger struct {
	slots  map[counters.ID]int
	totals []int64
}

type entry struct {
	slot   int
	amount int64
}

func (l *ledger) add(id counters.ID, amount int64) entry {
	slot, known := l.slots[id]
	if !known {
		if l.slots == nil {
			l.slots = map[counters.ID]int{}
		}
		slot = len(l.totals)
		l.slots[id], l.totals = slot, append(l.totals, 0)
	}
	l.totals[slot] += amount
	return entry{slot, amount}
}

func (l *ledger) addAll(values counters.Values) []entry {
	var share []entry
	for group, names := range values {
		for name, amount := range names {
			share = append(share, l.add(counters.ID{Group: group, Name: name}, amount))
		}
	}
	return share
}

func (l *ledger) total(id counters.ID) int64 {
	if slot, known := l.slots[id]; known {
		return l.totals[slot]
	}
	return 0
}

func (l *ledger) remove(share []entry) {
	for _, e := range share {
		l.totals[e.slot] -= e.amount
	}
}

func (l *ledger) values() counters.Values {
	values := counters.Values{}
	for id, slot := range l.slots {
		values.Add(id, l.totals[slot])
	}
	return values
}
