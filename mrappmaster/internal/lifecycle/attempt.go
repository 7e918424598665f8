package lifecycle

import (
	"cmp"
	"errors"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/jobevent"
	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/task"
)

// maxCauseBytes bounds the text kept of one failure.
const maxCauseBytes = 16 << 10

// ErrNotRunning answers an attempt that the job has finished with.
var ErrNotRunning = errors.New("the attempt is no longer running")

// attempt is one try at a task.
type attempt struct {
	task   *taskRecord
	number int
	state  attemptState
	urgent bool

	// container is set from ASSIGNED until the attempt ends.
	container *container
	node      jobevent.Node
	locality  jobevent.Locality
	// handedOut is set once a process has been told to run the attempt.
	handedOut bool
	startTime time.Time
	// silentSince is cleared by each sign of life, and set by FailSilent.
	silentSince time.Time
	status      task.Status
	phases      jobevent.Phases
	// counted is what a successful attempt added to the job's counters.
	counted []entry
}

func (a *attempt) id() mrid.AttemptID { return mrid.AttemptID{Task: a.task.id, Attempt: a.number} }

func (a *attempt) String() string { return a.id().String() }

func (a *attempt) become(next attemptState) { move(a, &a.state, next, attemptMoves) }

// running returns the attempt if a process is at work on it, else nil.
func (j *Job) running(id mrid.AttemptID) *attempt {
	tasks := j.groupOf(id.Task.Type).tasks
	if id.Task.Job != j.id || id.Task.Index < 0 || id.Task.Index >= len(tasks) {
		return nil
	}
	attempts := tasks[id.Task.Index].attempts
	if id.Attempt < 0 || id.Attempt >= len(attempts) {
		return nil
	}
	if a := attempts[id.Attempt]; a.handedOut && a.container != nil {
		return a
	}
	return nil
}

// Reported takes an attempt's progress.
func (j *Job) Reported(now time.Time, id mrid.AttemptID, status task.Status) error {
	a := j.running(id)
	if a == nil {
		return ErrNotRunning
	}
	a.update(now, status)
	if !math.IsNaN(status.Progress) {
		j.setProgress(a.task, min(max(status.Progress, 0), 1))
	}
	return nil
}

// MapOutputs returns the outputs announced after the first from. The caller
// must not change them.
func (j *Job) MapOutputs(id mrid.AttemptID, from int) ([]task.MapOutput, error) {
	if j.running(id) == nil {
		return nil, ErrNotRunning
	}
	return j.outputs[min(max(from, 0), len(j.outputs)):], nil
}

// MapOutputCount is the number of outputs announced so far.
func (j *Job) MapOutputCount() int { return len(j.outputs) }

// MapsAreDone reports whether no more outputs will be announced, unless one is lost.
func (j *Job) MapsAreDone() bool { return j.maps.isDone() }

// AskToCommit makes the attempt the only one of its task that may commit. It
// loses that right only by failing or being killed.
func (j *Job) AskToCommit(id mrid.AttemptID) error {
	a := j.running(id)
	if a == nil {
		return ErrNotRunning
	}
	if a.task.committer != nil {
		return errors.New("the task is already being committed by " + a.task.committer.String())
	}
	a.task.committer = a
	a.become(attemptCommitPending)
	return nil
}

// Done says that an attempt has succeeded.
func (j *Job) Done(now time.Time, id mrid.AttemptID, status task.Status) error {
	a := j.running(id)
	if a == nil {
		return ErrNotRunning
	}
	t, g, c := a.task, j.groupOf(id.Task.Type), a.container
	a.update(now, status)
	final := a.status.Counters
	a.counted = j.ledger.addAll(final)
	j.endAttempt(now, a, attemptSucceeded, "")
	t.become(taskSucceeded)
	g.succeeded++
	j.record(jobevent.TaskFinished{Task: t.id, Time: now, State: jobevent.Succeeded, Attempt: id, Counters: final})
	if g.kind == mrid.Map && len(j.reduces.tasks) > 0 {
		j.announce(a, c)
	}
	j.firstBadRecord = cmp.Or(j.firstBadRecord, status.FirstBadRecord)
	switch {
	case len(j.ledger.totals) > j.policy.maxCounters:
		j.Fail(now, counters.TooMany(j.policy.maxCounters, conf.MaxCounters.Name()).Error())
	case j.ledger.total(counters.BadRecords) > int64(j.policy.maxBadRecords):
		j.Fail(now, record.TooManyBad(errors.New(j.firstBadRecord), j.policy.maxBadRecords).Error())
	default:
		j.reuse(now, c)
	}
	j.advance(now)
	return nil
}

// Failed says that an attempt has ended in an error. A hopeless one would only
// be repeated by a retry.
func (j *Job) Failed(now time.Time, id mrid.AttemptID, status task.Status, cause string, hopeless bool) {
	a := j.running(id)
	if a == nil {
		return
	}
	a.update(now, status)
	j.failAttempt(now, a, cause, hopeless)
	j.advance(now)
}

func (j *Job) announce(a *attempt, c *container) {
	output := task.MapOutput{Attempt: a.id()}
	if !j.uber {
		output.Address = net.JoinHostPort(c.Node.Host, strconv.Itoa(c.shufflePort))
		j.outputsOn[c.Node] = append(j.outputsOn[c.Node], a)
	}
	j.outputs = append(j.outputs, output)
}

// update keeps the status, and the time at which each phase was seen to end.
func (a *attempt) update(now time.Time, status task.Status) {
	if status.Counters == nil {
		status.Counters = a.status.Counters
	}
	a.status, a.silentSince = status, time.Time{}
	ended := func(phase *time.Time) {
		if phase.IsZero() {
			*phase = now
		}
	}
	switch {
	case status.Phase == task.PhaseSort && a.task.id.Type == mrid.Map:
		ended(&a.phases.Map)
	case status.Phase == task.PhaseSort:
		ended(&a.phases.Shuffle)
	case status.Phase == task.PhaseReduce:
		ended(&a.phases.Shuffle)
		ended(&a.phases.Sort)
	}
}

// startAttempt records that an attempt's container has a process.
func (j *Job) startAttempt(now time.Time, a *attempt) {
	g := j.groupOf(a.task.id.Type)
	a.become(attemptRunning)
	a.startTime = now
	j.ledger.add(g.launched, 1)
	if j.uber {
		j.ledger.add(counters.TotalLaunchedUberTasks, 1)
		j.ledger.add(g.uberTasks, 1)
	}
	if g.kind == mrid.Map {
		j.ledger.add(localityCounter(a.locality), 1)
	}
	j.recordStart(now, a)
}

func (j *Job) recordStart(now time.Time, a *attempt) {
	j.record(jobevent.AttemptStarted{
		Attempt: a.id(), Time: now, Container: a.container.ID.String(),
		Node: a.node, ShufflePort: a.container.shufflePort, Locality: a.locality,
	})
}

func (j *Job) failAttempt(now time.Time, a *attempt, cause string, hopeless bool) {
	if cause = strings.TrimSpace(cause); len(cause) > maxCauseBytes {
		cause = strings.ToValidUTF8(cause[:maxCauseBytes], "") + " [cut short]"
	}
	j.endAttempt(now, a, attemptFailed, cause)
	j.afterFailure(now, a, cause, hopeless)
}

// killAttempt ends an attempt that is in a container, and that container.
func (j *Job) killAttempt(now time.Time, a *attempt, reason string) {
	c := a.container
	j.endAttempt(now, a, attemptKilled, reason)
	if a.handedOut {
		j.stop(c)
	} else {
		j.release(c) // it has written nothing, so nobody need wait for its end
	}
}

// endAttempt takes an attempt out of its container.
func (j *Job) endAttempt(now time.Time, a *attempt, state attemptState, diagnostics string) {
	t, g, c := a.task, j.groupOf(a.task.id.Type), a.container
	if a.state == attemptAssigned {
		j.recordStart(now, a)
	} else {
		millis := now.Sub(a.startTime).Milliseconds()
		j.ledger.add(g.millis, millis)
		j.ledger.add(g.mbMillis, millis*c.Size.MemoryMB)
		j.ledger.add(g.vcoresMillis, millis*int64(c.Size.VCores))
	}
	a.become(state)
	j.record(jobevent.AttemptFinished{
		Attempt: a.id(), Time: now, State: jobevent.State(state), Node: a.node, Diagnostics: diagnostics,
		Counters: a.status.Counters, Status: a.status.Message, Phases: a.phases, PartitionBytes: a.status.PartitionBytes,
	})
	a.status = task.Status{} // history has it, and there may be 100,000 of them
	a.container, c.attempt = nil, nil
	g.assigned--
	j.leaving = j.leaving.Add(c.Size)

	if state == attemptSucceeded {
		j.setProgress(t, 1)
		return
	}
	j.setProgress(t, 0)
	if t.committer == a {
		t.committer = nil
	}
	if state == attemptKilled {
		j.ledger.add(g.killed, 1)
		return
	}
	j.ledger.add(g.failed, 1)
	if j.uber {
		j.ledger.add(counters.NumFailedUberTasks, 1)
	}
}

func localityCounter(locality jobevent.Locality) counters.ID {
	switch locality {
	case jobevent.NodeLocal:
		return counters.DataLocalMaps
	case jobevent.RackLocal:
		return counters.RackLocalMaps
	default:
		return counters.OtherLocalMaps
	}
}
