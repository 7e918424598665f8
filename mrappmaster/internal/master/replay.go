package master

import (
	"github.com/spindle/spindle/internal/jobevent"
	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/task"
)

// Keeper stores failed maps, so that they can be replayed.
type Keeper interface {
	// Keep is told again of the attempt that fails its task, with fatal set.
	Keep(assignment task.Assignment, fatal bool) error
}

// keepFailedMap acts on the events that say a map has failed. The job does not depend on it.
func (m *Master) keepFailedMap(event jobevent.Event) {
	var id mrid.AttemptID
	var state jobevent.State
	var fatal bool
	switch e := event.(type) {
	case jobevent.AttemptFinished:
		id, state = e.Attempt, e.State
	case jobevent.TaskFinished:
		id, state, fatal = e.Attempt, e.State, true
	}
	if state != jobevent.Failed || id.Task.Type != mrid.Map || m.config.Keeper == nil {
		return
	}
	m.mu.Lock()
	assignment := m.job.Assignment(id)
	m.mu.Unlock()
	if err := m.config.Keeper.Keep(assignment, fatal); err != nil {
		m.config.Log.WithError(err).WithField("attempt", id).Warn("cannot keep the attempt for a replay")
	}
}
