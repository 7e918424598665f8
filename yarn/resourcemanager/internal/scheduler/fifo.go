package scheduler

import (
	"slices"
	"time"

	"github.com/spindle/spindle/internal/rpc"
	"github.com/spindle/spindle/yarn"
)

const onlyQueue = "default"

// Options are the settings that every Scheduler has.
type Options struct {
	LocalityDelay time.Duration
	// MasterShare is the part of the cluster, from 0 to 1, that masters may hold.
	MasterShare float64
}

// fifo has one queue and serves the oldest application first. A younger one
// gets only the room that the older cannot use.
type fifo struct {
	cluster *Cluster
	options Options
	// queue is in order of application ID.
	queue   []*demand
	demands map[yarn.AttemptID]*demand
	// masters is what the containers of masters hold.
	masters yarn.Resource
}

// NewFIFO returns a first-in, first-out Scheduler.
func NewFIFO(cluster *Cluster, options Options) Scheduler {
	return &fifo{cluster: cluster, options: options, demands: map[yarn.AttemptID]*demand{}}
}

func (f *fifo) Admit(_, queue string) (string, error) {
	if queue != "" && queue != onlyQueue && queue != "root."+onlyQueue {
		return "", rpc.Errorf(yarn.ErrRefused, "there is no queue %.80q; the queues are: %s", queue, onlyQueue)
	}
	return onlyQueue, nil
}

func (f *fifo) AddAttempt(attempt Attempt) {
	d := newDemand(f.cluster, attempt)
	f.demands[d.ID] = d
	f.queue = slices.Insert(f.queue, f.position(d.ID), d)
}

func (f *fifo) RemoveAttempt(id yarn.AttemptID) {
	if f.demands[id] != nil {
		at := f.position(id)
		f.queue = slices.Delete(f.queue, at, at+1)
		delete(f.demands, id)
	}
}

// position goes by application, so a second attempt keeps the place of the first.
func (f *fifo) position(id yarn.AttemptID) int {
	at, _ := slices.BinarySearchFunc(f.queue, id.Application, func(d *demand, application yarn.ApplicationID) int {
		return d.ID.Application.Compare(application)
	})
	return at
}

func (f *fifo) Ask(id yarn.AttemptID, rows []yarn.ResourceRequest) { f.demands[id].setRows(rows) }

func (f *fifo) Blacklist(id yarn.AttemptID, additions, removals []string) {
	f.demands[id].changeBlacklist(additions, removals)
}

func (f *fifo) Schedule(now time.Time) ([]Allocation, time.Time) {
	r := &round{now: now, localityDelay: f.options.LocalityDelay}
	full := f.cluster.isFull()
	for _, d := range f.queue {
		for !full && f.serve(d, r) {
			full = f.cluster.isFull()
		}
		if full {
			break
		}
	}
	return r.allocations, r.wake
}

// serve makes one allocation for d if it can.
func (f *fifo) serve(d *demand, r *round) bool {
	if d.hasMaster {
		return d.placeNext(r)
	}
	if !f.masterMayStart(d) || !d.placeMaster(r) {
		return false
	}
	f.masters = f.masters.Add(d.MasterSize)
	return true
}

// masterMayStart keeps masters from filling the cluster and then waiting for
// one another's room for ever.
func (f *fifo) masterMayStart(d *demand) bool {
	return f.masters == yarn.Resource{} || f.masters.Add(d.MasterSize).FitsIn(f.masterShare())
}

func (f *fifo) masterShare() yarn.Resource {
	return yarn.Resource{
		MemoryMB: int64(float64(f.cluster.capacity.MemoryMB) * f.options.MasterShare),
		VCores:   int(float64(f.cluster.capacity.VCores) * f.options.MasterShare),
	}
}

func (f *fifo) Release(a Allocation) {
	f.cluster.release(a)
	if a.Master {
		f.masters = f.masters.Sub(a.Size)
	}
}

func (f *fifo) Revoke(a Allocation) {
	f.Release(a)
	if d := f.demands[a.Attempt]; d != nil {
		d.restore(a)
	}
}

func (f *fifo) Headroom(id yarn.AttemptID) yarn.Resource { return f.demands[id].room() }

func (f *fifo) Explain(id yarn.AttemptID) Wait {
	d := f.demands[id]
	if !d.hasMaster && !f.masterMayStart(d) && f.cluster.UsableNodes() > 0 {
		return Wait{Cause: MasterShareUsed, Master: true, Size: d.MasterSize, Held: f.masters, Share: f.masterShare()}
	}
	return d.explain()
}

func (f *fifo) Report(queue string) yarn.QueueReport {
	limits := f.cluster.limits
	masterLimit := limits.Maximum
	if f.masters != (yarn.Resource{}) {
		masterLimit = lowerBound(masterLimit, f.masterShare().Sub(f.masters))
	}
	report := yarn.QueueReport{
		Name: queue, Used: f.cluster.used, MasterRoom: f.cluster.largestFree(masterLimit),
		Free: f.cluster.pool(yarn.Anywhere).room(limits.Minimum.FitsIn),
	}
	for _, d := range f.queue {
		if report.Pending = report.Pending.Add(d.unmet()); d.hasMaster {
			report.Running++
		} else {
			report.Waiting++
		}
	}
	return report
}
