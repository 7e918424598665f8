// Package counters holds the counters of attempts, tasks and jobs.
package counters

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// ID names a counter.
type ID struct {
	Group string
	Name  string
}

// Values are counters at one moment, by group and then by name.
type Values map[string]map[string]int64

// Get returns a counter's value, which is zero if it was never touched.
func (v Values) Get(id ID) int64 { return v[id.Group][id.Name] }

// Add raises one counter.
func (v Values) Add(id ID, amount int64) {
	if v[id.Group] == nil {
		v[id.Group] = map[string]int64{}
	}
	v[id.Group][id.Name] += amount
}

// Merge adds all of other to v.
func (v Values) Merge(other Values) {
	for group, names := range other {
		for name, amount := range names {
			v.Add(ID{group, name}, amount)
		}
	}
}

// TooMany is the error of a job that has passed the limit, which the key sets.
func TooMany(limit int, key string) error {
	return fmt.Errorf("the job has more than %d counters: emit records to count by the data's own values, or raise %s", limit, key)
}

// Set holds the live counters of a running attempt. The zero Set is empty, and
// it is safe for concurrent use.
type Set struct {
	mu   sync.Mutex
	live map[ID]*atomic.Int64
}

// Counter returns the cell of id. Hot loops count locally and add in batches.
func (s *Set) Counter(id ID) *atomic.Int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	cell := s.live[id]
	if cell == nil {
		if s.live == nil {
			s.live = map[ID]*atomic.Int64{}
		}
		cell = new(atomic.Int64)
		s.live[id] = cell
	}
	return cell
}

// Len is the number of counters.
func (s *Set) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.live)
}

// Add raises one counter.
func (s *Set) Add(id ID, amount int64) { s.Counter(id).Add(amount) }

// Values returns what the counters hold now.
func (s *Set) Values() Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := Values{}
	for id, cell := range s.live {
		values.Add(id, cell.Load())
	}
	return values
}
