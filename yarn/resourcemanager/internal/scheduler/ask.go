package scheduler

import (
	"cmp"
	"strings"
	"time"

	"github.com/spindle/spindle/yarn"
)

// ask is the rows of an attempt's table that have one priority and one size.
//
// Delay scheduling: an ask takes a host that it names if one has room. If not,
// and such a host could have room later, it passes up other nodes: those of its
// racks for one delay, and the rest for two. The clock starts when it first
// passes up room, not while the cluster is full. It is reset only when the ask
// is met, or gets a named host and leaves no room unused; so a busy host that
// frees a slot now and then cannot keep the others idle.
type ask struct {
	priority yarn.Priority
	// asked is the size in the rows, and size is that rounded up.
	asked, size yarn.Resource

	// total is the count of the row for Anywhere. The maps have no zeros.
	total        int
	hosts, racks map[string]int
	strict       map[string]bool

	// passedUp is when the clock started, or is zero.
	passedUp time.Time
}

func isRack(place string) bool { return strings.HasPrefix(place, "/") }

func (a *ask) counts(place string) map[string]int {
	if isRack(place) {
		return a.racks
	}
	return a.hosts
}

func (a *ask) count(place string) int {
	if place == yarn.Anywhere {
		return a.total
	}
	return a.counts(place)[place]
}

func (a *ask) setCount(place string, count int) {
	switch {
	case place == yarn.Anywhere:
		if a.total = count; count == 0 {
			a.passedUp = time.Time{}
		}
	case count == 0:
		delete(a.counts(place), place)
	default:
		a.counts(place)[place] = count
	}
}

func (a *ask) setRow(row yarn.ResourceRequest) {
	a.setCount(row.Place, row.Count)
	if delete(a.strict, row.Place); row.Strict {
		a.strict[row.Place] = true
	}
}

// lower counts a container on n against the rows that cover n, and names them.
func (a *ask) lower(n *node) (places []string) {
	for _, place := range n.places() {
		if count := a.count(place); count > 0 {
			a.setCount(place, count-1)
			places = append(places, place)
		}
	}
	return places
}

// candidate returns the best node with room, nearest first, delays aside.
func (a *ask) candidate(c *Cluster, allowed func(*node) bool) (best *node) {
	anywhere := c.pool(yarn.Anywhere).improve(nil, a.size, func(n *node) bool { return allowed(n) && a.accepts(n) })
	if anywhere == nil {
		return nil
	}
	for host := range a.hosts {
		best = c.pool(host).improve(best, a.size, allowed)
	}
	if best != nil {
		return best
	}
	for rack := range a.racks {
		if !a.strict[rack] {
			best = c.pool(rack).improve(best, a.size, allowed)
		}
	}
	return cmp.Or(best, anywhere)
}

// accepts applies the strict rows.
func (a *ask) accepts(n *node) bool {
	return len(a.strict) == 0 || a.isOnHost(n) || !a.strict[n.rack] && (a.racks[n.rack] > 0 || !a.strict[yarn.Anywhere])
}

func (a *ask) isOnHost(n *node) bool { return a.hosts[n.id.Host] > 0 }

// choose returns the node for the next container. If the ask would rather wait,
// it returns no node and the time at which it will stop waiting.
func (a *ask) choose(c *Cluster, allowed func(*node) bool, delay time.Duration, now time.Time) (*node, time.Time) {
	n := a.candidate(c, allowed)
	if n == nil || a.isOnHost(n) || !a.hostsCouldServe(c, allowed) {
		return n, time.Time{}
	}
	if a.passedUp.IsZero() {
		a.passedUp = now
	}
	deadline := a.passedUp.Add(delay)
	if len(a.racks) > 0 && a.racks[n.rack] == 0 {
		deadline = deadline.Add(delay)
	}
	if now.Before(deadline) {
		return nil, deadline
	}
	return n, time.Time{}
}

// hostsCouldServe reports whether every container wanted could go to a named
// host once that has room. Any beyond that number have nothing to wait for.
func (a *ask) hostsCouldServe(c *Cluster, allowed func(*node) bool) bool {
	unserved := a.total
	for host, count := range a.hosts {
		if c.pool(host).has(func(n *node) bool { return allowed(n) && a.size.FitsIn(n.capacity) }) {
			if unserved -= count; unserved <= 0 {
				return true
			}
		}
	}
	return false
}
