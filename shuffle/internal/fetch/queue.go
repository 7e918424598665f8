package fetch

import (
	"time"

	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/shuffle/internal/protocol"
)

const (
	firstPenalty = 50 * time.Millisecond
	maxPenalty   = 3 * time.Second
)

// batch is one request.
type batch struct {
	address string
	maps    []mrid.AttemptID
}

// source is what is known of one map's output.
type source struct {
	latest       task.MapOutput
	fetching     bool
	fetched      bool
	failingSince time.Time
}

// host is one shuffle service, asked for one batch at a time.
type host struct {
	waiting []mrid.AttemptID
	busy    bool
	penalty time.Duration
	retryAt time.Time
}

// queue decides what to fetch next. It does no I/O and reads no clock.
type queue struct {
	sources   []source
	hosts     map[string]*host
	remaining int
	// patience is how long one output may keep failing.
	patience time.Duration
}

func newQueue(maps int, patience time.Duration) *queue {
	return &queue{sources: make([]source, maps), hosts: map[string]*host{}, remaining: maps, patience: patience}
}

// announce notes a map's output, in place of any earlier one not yet fetched.
func (q *queue) announce(output task.MapOutput) {
	s := &q.sources[output.Attempt.Task.Index]
	if s.latest == output {
		return
	}
	s.latest, s.failingSince = output, time.Time{}
	if !s.fetching {
		q.enqueue(s)
	}
}

func (q *queue) enqueue(s *source) {
	if s.fetched {
		return
	}
	h := q.hosts[s.latest.Address]
	if h == nil {
		h = &host{}
		q.hosts[s.latest.Address] = h
	}
	h.waiting = append(h.waiting, s.latest.Attempt)
}

// next takes a batch from a host that may be asked now. If there is none, wake
// is when a penalty ends, or zero.
func (q *queue) next(now time.Time) (b batch, wake time.Time) {
	for address, h := range q.hosts {
		if h.busy || len(h.waiting) == 0 {
			continue
		}
		if h.retryAt.After(now) {
			if wake.IsZero() || h.retryAt.Before(wake) {
				wake = h.retryAt
			}
			continue
		}
		if maps := q.take(h); len(maps) > 0 {
			h.busy = true
			return batch{address, maps}, time.Time{}
		}
	}
	return batch{}, wake
}

func (q *queue) take(h *host) (maps []mrid.AttemptID) {
	// A request fails whole if one output is missing, so after a failure they
	// are asked for singly, and the blame falls on the right one.
	limit := protocol.MapsPerRequest
	if h.penalty > 0 {
		limit = 1
	}
	for len(h.waiting) > 0 && len(maps) < limit {
		attempt := h.waiting[0]
		h.waiting = h.waiting[1:]
		if s := &q.sources[attempt.Task.Index]; s.latest.Attempt == attempt && !s.fetching && !s.fetched {
			s.fetching = true
			maps = append(maps, attempt)
		}
	}
	return maps
}

// finish notes that the first fetched of a batch's maps arrived, and that the
// next one, if there is one, failed. It reports whether that one is hopeless.
func (q *queue) finish(b batch, fetched int, now time.Time) (hopeless bool) {
	for i, attempt := range b.maps {
		s := &q.sources[attempt.Task.Index]
		s.fetching, s.fetched = false, i < fetched
		q.enqueue(s)
	}
	q.remaining -= fetched
	h := q.hosts[b.address]
	h.busy = false
	if fetched == len(b.maps) {
		h.penalty = 0
		return false
	}
	h.penalty = min(max(2*h.penalty, firstPenalty), maxPenalty)
	h.retryAt = now.Add(h.penalty)
	failed := &q.sources[b.maps[fetched].Task.Index]
	if failed.latest.Attempt != b.maps[fetched] {
		return false
	}
	if failed.failingSince.IsZero() {
		failed.failingSince = now
	}
	return len(b.maps) == 1 && now.Sub(failed.failingSince) >= q.patience
}
