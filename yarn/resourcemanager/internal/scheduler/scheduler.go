// Package scheduler decides which attempt gets a container on which node.
//
// It starts from requests, not from nodes' heartbeats: a Scheduler picks whose
// turn it is, that attempt's demand picks a node, and the Cluster finds nodes by
// their free room without visiting them all. Only the first of these is policy;
// every Scheduler shares the other two. Nothing here has a clock or a goroutine.
package scheduler

import (
	"time"

	"github.com/spindle/spindle/yarn"
)

// Scheduler shares a Cluster among attempts.
type Scheduler interface {
	// Admit returns the queue in which an application will run, or refuses it.
	Admit(user, queue string) (string, error)
	// AddAttempt queues an attempt, whose first allocation will be its master's.
	AddAttempt(Attempt)
	// RemoveAttempt drops what an attempt wants. What it holds stays until released.
	RemoveAttempt(yarn.AttemptID)
	// Ask replaces rows of an attempt's table. Cluster.Check has passed their sizes.
	Ask(yarn.AttemptID, []yarn.ResourceRequest)
	// Blacklist changes the hosts and racks that an attempt refuses.
	Blacklist(id yarn.AttemptID, additions, removals []string)

	// Schedule makes every allocation that can be made now. Unless wake is zero,
	// more may be possible then, even if nothing else has changed.
	Schedule(now time.Time) (allocations []Allocation, wake time.Time)
	// Release frees an allocation.
	Release(Allocation)
	// Revoke frees an allocation of which its attempt never heard, and so still wants.
	Revoke(Allocation)

	// Headroom is how much more an attempt could be given now.
	Headroom(yarn.AttemptID) yarn.Resource
	// Explain says why an attempt's first unmet request cannot be met.
	Explain(yarn.AttemptID) Wait
	// Report describes a queue that Admit has returned.
	Report(queue string) yarn.QueueReport
}

// Attempt is what a Scheduler knows of an application's attempt.
type Attempt struct {
	ID         yarn.AttemptID
	User       string
	Queue      string
	MasterSize yarn.Resource
	// Avoid are nodes where earlier masters failed. They are the last resort for this one.
	Avoid []yarn.NodeID
}

// Allocation is room on a node that has been set aside for an attempt.
type Allocation struct {
	Attempt  yarn.AttemptID
	Master   bool
	Node     yarn.NodeID
	Priority yarn.Priority
	// Asked is the size in the request, and Size is that rounded up.
	Asked, Size yarn.Resource
	// lowered are the places of the rows that this allocation counted against.
	lowered []string
}
