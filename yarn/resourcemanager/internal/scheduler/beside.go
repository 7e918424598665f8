package scheduler

import (
	"iter"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/rpc"
	"github.com/spindle/spindle/yarn"
)

// roomsBeside yields each size of room that nodes would have if they held
// nothing but a master. An attempt can never be given more than one of them.
func (c *Cluster) roomsBeside(master Allocation) iter.Seq[yarn.Resource] {
	return func(yield func(yarn.Resource) bool) {
		shared := c.nodes[master.Node].capacity
		for capacity, count := range c.capacities {
			if (capacity != shared || count > 1) && !yield(capacity) {
				return
			}
		}
		yield(shared.Sub(master.Size))
	}
}

// MaximumBeside is MaximumAllocation for the attempt whose master is given.
func (c *Cluster) MaximumBeside(master Allocation) yarn.Resource {
	var largest yarn.Resource
	for room := range c.roomsBeside(master) {
		largest = upperBound(largest, room)
	}
	return c.roundDown(lowerBound(largest, c.limits.Maximum))
}

// CheckBeside is Check for the attempt whose master is given. It also refuses a
// size that fits only where the master is, and so would be waited for for ever.
func (c *Cluster) CheckBeside(master Allocation, size yarn.Resource) error {
	if err := c.Check(size); err != nil {
		return err
	}
	for room := range c.roomsBeside(master) {
		if c.roundUp(size).FitsIn(room) {
			return nil
		}
	}
	capacity := c.nodes[master.Node].capacity
	return rpc.Errorf(yarn.ErrInvalidResourceRequest,
		"a container of %v fits only on the node of the application's master, which holds %v of its %v: ask for less for either, or raise %s or %s",
		size, master.Size, capacity, conf.NMMemoryMB.Name(), conf.NMVCores.Name())
}

func upperBound(a, b yarn.Resource) yarn.Resource {
	return yarn.Resource{MemoryMB: max(a.MemoryMB, b.MemoryMB), VCores: max(a.VCores, b.VCores)}
}

func lowerBound(a, b yarn.Resource) yarn.Resource {
	return yarn.Resource{MemoryMB: min(a.MemoryMB, b.MemoryMB), VCores: min(a.VCores, b.VCores)}
}
