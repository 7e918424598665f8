package scheduler

import (
	"cmp"
	"slices"
	"time"

	"github.com/spindle/spindle/yarn"
)

// demand is all that one attempt wants of a cluster. A Scheduler keeps one for
// each attempt and chooses which to serve.
type demand struct {
	Attempt
	cluster   *Cluster
	hasMaster bool
	// asks are in order of priority.
	asks      []*ask
	blacklist map[string]bool
}

// round collects the outcome of one call of Schedule.
type round struct {
	now           time.Time
	localityDelay time.Duration
	allocations   []Allocation
	wake          time.Time
}

func newDemand(cluster *Cluster, attempt Attempt) *demand {
	attempt.MasterSize = cluster.roundUp(attempt.MasterSize)
	return &demand{Attempt: attempt, cluster: cluster, blacklist: map[string]bool{}}
}

func (d *demand) ask(priority yarn.Priority, size yarn.Resource) *ask {
	at, found := slices.BinarySearchFunc(d.asks, size, func(a *ask, size yarn.Resource) int {
		// Large before small, which can fill the gaps.
		return cmp.Or(cmp.Compare(a.priority, priority), cmp.Compare(size.MemoryMB, a.asked.MemoryMB), cmp.Compare(size.VCores, a.asked.VCores))
	})
	if !found {
		d.asks = slices.Insert(d.asks, at, &ask{
			priority: priority, asked: size, size: d.cluster.roundUp(size),
			hosts: map[string]int{}, racks: map[string]int{}, strict: map[string]bool{},
		})
	}
	return d.asks[at]
}

func (d *demand) setRows(rows []yarn.ResourceRequest) {
	for _, row := range rows {
		d.ask(row.Priority, row.Size).setRow(row)
	}
}

// restore undoes what an allocation did to the table.
func (d *demand) restore(allocation Allocation) {
	a := d.ask(allocation.Priority, allocation.Asked)
	for _, place := range allocation.lowered {
		a.setCount(place, a.count(place)+1)
	}
}

func (d *demand) changeBlacklist(additions, removals []string) {
	for _, place := range additions {
		d.blacklist[place] = true
	}
	for _, place := range removals {
		delete(d.blacklist, place)
	}
}

func (d *demand) allows(n *node) bool { return !d.blacklist[n.id.Host] && !d.blacklist[n.rack] }

// placeMaster reports whether there was room for the master.
func (d *demand) placeMaster(r *round) bool {
	everywhere := d.cluster.pool(yarn.Anywhere)
	n := everywhere.improve(nil, d.MasterSize, func(n *node) bool { return !slices.Contains(d.Avoid, n.id) })
	if n == nil {
		n = everywhere.improve(nil, d.MasterSize, anyNode)
	}
	if n == nil {
		return false
	}
	d.hasMaster = true
	d.cluster.take(n, d.MasterSize)
	r.allocations = append(r.allocations, Allocation{Attempt: d.ID, Master: true, Node: n.id, Asked: d.MasterSize, Size: d.MasterSize})
	return true
}

// placeNext makes one allocation if it can. An ask that does not fit, or that
// waits for a host, does not hold up those of lower priority.
func (d *demand) placeNext(r *round) bool {
	for _, a := range d.asks {
		if a.total == 0 {
			continue
		}
		n, deadline := a.choose(d.cluster, d.allows, r.localityDelay, r.now)
		if n == nil {
			if !deadline.IsZero() && (r.wake.IsZero() || deadline.Before(r.wake)) {
				r.wake = deadline
			}
			continue
		}
		onHost := a.isOnHost(n)
		d.cluster.take(n, a.size)
		r.allocations = append(r.allocations, Allocation{
			Attempt: d.ID, Node: n.id, Priority: a.priority, Asked: a.asked, Size: a.size, lowered: a.lower(n),
		})
		if onHost && !a.passedUp.IsZero() && a.candidate(d.cluster, d.allows) == nil {
			a.passedUp = time.Time{}
		}
		return true
	}
	return false
}

// room is the free room that the attempt could use. While it has unmet asks,
// scraps that fit none of them are left out: a master that saw them added up
// would wait for a container that cannot come, and not make room for it.
func (d *demand) room() yarn.Resource {
	unmet := slices.DeleteFunc(slices.Clone(d.asks), func(a *ask) bool { return a.total == 0 })
	useful := func(free yarn.Resource) bool {
		if len(unmet) == 0 {
			return d.cluster.limits.Minimum.FitsIn(free)
		}
		return slices.ContainsFunc(unmet, func(a *ask) bool { return a.size.FitsIn(free) })
	}
	total := d.cluster.pool(yarn.Anywhere).room(useful)
	for place := range d.blacklist {
		for n := range d.cluster.pool(place).members {
			countedWithRack := !isRack(place) && d.blacklist[n.rack]
			if useful(n.free) && !countedWithRack {
				total = total.Sub(n.free)
			}
		}
	}
	return total
}

// unmet adds up all that the attempt waits for.
func (d *demand) unmet() (total yarn.Resource) {
	if !d.hasMaster {
		return d.MasterSize
	}
	for _, a := range d.asks {
		total = total.Add(yarn.Resource{MemoryMB: a.size.MemoryMB * int64(a.total), VCores: a.size.VCores * a.total})
	}
	return total
}

// explain says which shortage of room holds the attempt up, if one does.
func (d *demand) explain() Wait {
	if !d.hasMaster {
		return d.cluster.explain(Wait{Master: true, Size: d.MasterSize}, anyNode)
	}
	for _, a := range d.asks {
		if a.total > 0 {
			return d.cluster.explain(Wait{Size: a.size}, func(n *node) bool { return d.allows(n) && a.accepts(n) })
		}
	}
	return Wait{}
}
