package scheduler

import (
	"fmt"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/yarn"
)

// Cause is why a request is not met.
type Cause int

// The causes.
const (
	NotWaiting Cause = iota
	NoNodes
	NoRoom
	// NodesRefused means that there is room, but only where the attempt will not go.
	NodesRefused
	MasterShareUsed
)

// Wait is a cause with its numbers.
type Wait struct {
	Cause Cause
	// Master and Size describe the container that is wanted.
	Master bool
	Size   yarn.Resource
	// Nodes counts the usable ones, and MostFree is the room on the emptiest.
	Nodes    int
	MostFree yarn.Resource
	// Held and Share are what masters have and may have, for MasterShareUsed.
	Held, Share yarn.Resource
}

// String is a sentence for the user, or is empty for NotWaiting.
func (w Wait) String() string {
	wanted := fmt.Sprintf("a container of %v", w.Size)
	if w.Master {
		wanted = fmt.Sprintf("the application's master (%v)", w.Size)
	}
	switch w.Cause {
	case NoNodes:
		return fmt.Sprintf("no room for %s: the cluster has 0 usable nodes; start a NodeManager, or check its %s",
			wanted, conf.RMTrackerAddress.Name())
	case NoRoom:
		return fmt.Sprintf("no room for %s: the most free on any node (of %d) is %v; %s and %s set a node's size",
			wanted, w.Nodes, w.MostFree, conf.NMMemoryMB.Name(), conf.NMVCores.Name())
	case NodesRefused:
		return fmt.Sprintf("no room for %s: the application's blacklist or strict locality rules out every node (of %d) that has room",
			wanted, w.Nodes)
	case MasterShareUsed:
		return fmt.Sprintf("no room for %s: other masters hold %v, and all together may hold %v (%s)",
			wanted, w.Held, w.Share, conf.MaxMasterShare.Name())
	default:
		return ""
	}
}

// explain fills in why no acceptable node has room for w.Size.
func (c *Cluster) explain(w Wait, acceptable func(*node) bool) Wait {
	everywhere := c.pool(yarn.Anywhere)
	w.Nodes = len(everywhere.members)
	switch {
	case w.Nodes == 0:
		w.Cause = NoNodes
	case everywhere.improve(nil, w.Size, acceptable) != nil:
		return Wait{}
	case everywhere.improve(nil, w.Size, anyNode) != nil:
		w.Cause = NodesRefused
	default:
		w.Cause = NoRoom
		for free := range everywhere.groups {
			if compareRoom(free, w.MostFree, w.Size) > 0 {
				w.MostFree = free
			}
		}
	}
	return w
}
