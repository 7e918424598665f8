package scheduler

import (
	"cmp"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/rpc"
	"github.com/spindle/spindle/yarn"
)

// Limits bound the size of a container. Both parts of Minimum are positive.
type Limits struct {
	Minimum, Maximum yarn.Resource
}

// Cluster is the room on every node.
type Cluster struct {
	limits Limits
	nodes  map[yarn.NodeID]*node
	// pools has the usable nodes by host, by rack and under yarn.Anywhere.
	pools map[string]*pool
	// capacities counts the nodes of each size, usable or not.
	capacities map[yarn.Resource]int
	// capacity is that of the usable nodes together.
	capacity yarn.Resource
	// used is what has been allocated on all nodes.
	used    yarn.Resource
	changes uint64
}

type node struct {
	id       yarn.NodeID
	rack     string
	capacity yarn.Resource
	free     yarn.Resource
	usable   bool
	// changed is the cluster's count of changes when this node last had one.
	changed uint64
}

func (n *node) places() [3]string { return [3]string{n.id.Host, n.rack, yarn.Anywhere} }

// NewCluster returns a cluster with no nodes.
func NewCluster(limits Limits) *Cluster {
	return &Cluster{limits: limits, nodes: map[yarn.NodeID]*node{}, pools: map[string]*pool{}, capacities: map[yarn.Resource]int{}}
}

// AddNode adds an empty, usable node.
func (c *Cluster) AddNode(id yarn.NodeID, rack string, capacity yarn.Resource) {
	c.nodes[id] = &node{id: id, rack: rack, capacity: capacity, free: capacity}
	c.capacities[capacity]++
	c.SetUsable(id, true)
}

// RemoveNode removes a node, all of whose allocations have been released.
func (c *Cluster) RemoveNode(id yarn.NodeID) {
	c.SetUsable(id, false)
	capacity := c.nodes[id].capacity
	if c.capacities[capacity]--; c.capacities[capacity] == 0 {
		delete(c.capacities, capacity)
	}
	delete(c.nodes, id)
}

// SetUsable says whether a node may be given more. It keeps what it has.
func (c *Cluster) SetUsable(id yarn.NodeID, usable bool) {
	n := c.nodes[id]
	if n.usable == usable {
		return
	}
	if n.usable = usable; usable {
		c.capacity = c.capacity.Add(n.capacity)
		c.file(n)
		return
	}
	c.capacity = c.capacity.Sub(n.capacity)
	for _, place := range n.places() {
		if c.pools[place].remove(n); len(c.pools[place].members) == 0 {
			delete(c.pools, place)
		}
	}
}

// UsableNodes counts the nodes that may be given more.
func (c *Cluster) UsableNodes() int { return len(c.pool(yarn.Anywhere).members) }

// Used is what has been allocated on a node.
func (c *Cluster) Used(id yarn.NodeID) yarn.Resource {
	return c.nodes[id].capacity.Sub(c.nodes[id].free)
}

// MaximumAllocation is the configured limit, lowered to the most memory and the
// most vcores that any node has.
func (c *Cluster) MaximumAllocation() yarn.Resource {
	most := c.limits.Maximum
	if len(c.capacities) > 0 {
		var largest yarn.Resource
		for capacity := range c.capacities {
			largest = upperBound(largest, capacity)
		}
		most = lowerBound(most, largest)
	}
	return c.roundDown(most)
}

// Check refuses a size that is over the limit or, if there are nodes, that none
// of them could hold even when empty.
func (c *Cluster) Check(size yarn.Resource) error {
	refuse := func(format string, args ...any) error {
		return rpc.Errorf(yarn.ErrInvalidResourceRequest, "a container of %v "+format, append([]any{size}, args...)...)
	}
	switch limit := c.roundDown(c.limits.Maximum); {
	case size.MemoryMB < 0 || size.VCores < 0:
		return refuse("has a negative size")
	case size.MemoryMB > limit.MemoryMB:
		return refuse("is over the limit of %d MB: ask for less, or raise %s", limit.MemoryMB, conf.MaxAllocationMB.Name())
	case size.VCores > limit.VCores:
		return refuse("is over the limit of %d vcores: ask for fewer, or raise %s", limit.VCores, conf.MaxAllocationVCores.Name())
	case len(c.capacities) == 0:
		return nil
	}
	var largest yarn.Resource
	for capacity := range c.capacities {
		if c.roundUp(size).FitsIn(capacity) {
			return nil
		}
		if compareSize(capacity, largest) > 0 {
			largest = capacity
		}
	}
	return refuse("is more than any node can give; the largest can give %v: ask for less, or raise %s or %s",
		c.roundDown(largest), conf.NMMemoryMB.Name(), conf.NMVCores.Name())
}

func (c *Cluster) roundUp(size yarn.Resource) yarn.Resource {
	step := c.limits.Minimum
	return c.roundDown(yarn.Resource{MemoryMB: max(size.MemoryMB, 1) + step.MemoryMB - 1, VCores: max(size.VCores, 1) + step.VCores - 1})
}

func (c *Cluster) roundDown(size yarn.Resource) yarn.Resource {
	step := c.limits.Minimum
	return yarn.Resource{MemoryMB: size.MemoryMB / step.MemoryMB * step.MemoryMB, VCores: size.VCores / step.VCores * step.VCores}
}

// noNodes is the pool of a place that has none. It is never changed.
var noNodes pool

func (c *Cluster) pool(place string) *pool {
	if p := c.pools[place]; p != nil {
		return p
	}
	return &noNodes
}

// isFull reports whether not even the smallest container fits anywhere.
func (c *Cluster) isFull() bool {
	return c.pool(yarn.Anywhere).improve(nil, c.limits.Minimum, anyNode) == nil
}

// largestFree is the container with the most memory, up to limit, for which a node has room.
func (c *Cluster) largestFree(limit yarn.Resource) (largest yarn.Resource) {
	for free := range c.pool(yarn.Anywhere).groups {
		size := c.roundDown(lowerBound(free, limit))
		if c.limits.Minimum.FitsIn(size) && compareSize(size, largest) > 0 {
			largest = size
		}
	}
	return largest
}

func compareSize(a, b yarn.Resource) int {
	return cmp.Or(cmp.Compare(a.MemoryMB, b.MemoryMB), cmp.Compare(a.VCores, b.VCores))
}

func (c *Cluster) take(n *node, size yarn.Resource) { c.setFree(n, n.free.Sub(size)) }

func (c *Cluster) release(a Allocation) {
	n := c.nodes[a.Node]
	c.setFree(n, n.free.Add(a.Size))
}

func (c *Cluster) setFree(n *node, free yarn.Resource) {
	c.used = c.used.Add(n.free.Sub(free))
	if !n.usable {
		n.free = free
		return
	}
	for _, place := range n.places() {
		c.pools[place].remove(n)
	}
	n.free = free
	c.file(n)
}

func (c *Cluster) file(n *node) {
	c.changes++
	n.changed = c.changes
	for _, place := range n.places() {
		if c.pools[place] == nil {
			c.pools[place] = newPool()
		}
		c.pools[place].add(n)
	}
}
