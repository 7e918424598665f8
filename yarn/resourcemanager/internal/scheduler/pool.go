package scheduler

import (
	"cmp"
	"container/list"

	"github.com/spindle/spindle/yarn"
)

// pool holds the usable nodes of one place, grouped by their free room.
// Containers come in few sizes, so there are few groups however many nodes
// there are, and a search looks at groups. In a group, the node that has gone
// longest without a change is first, which makes equal nodes take turns.
type pool struct {
	groups  map[yarn.Resource]*list.List
	members map[*node]*list.Element
}

func newPool() *pool {
	return &pool{groups: map[yarn.Resource]*list.List{}, members: map[*node]*list.Element{}}
}

// add files n under its free room, which must not change until it is removed.
func (p *pool) add(n *node) {
	group := p.groups[n.free]
	if group == nil {
		group = list.New()
		p.groups[n.free] = group
	}
	p.members[n] = group.PushBack(n)
}

func (p *pool) remove(n *node) {
	group := p.groups[n.free]
	if group.Remove(p.members[n]); group.Len() == 0 {
		delete(p.groups, n.free)
	}
	delete(p.members, n)
}

// improve returns the acceptable node with the most room for containers of
// size, if that beats best, and otherwise best, which may be nil.
func (p *pool) improve(best *node, size yarn.Resource, acceptable func(*node) bool) *node {
	for free, group := range p.groups {
		if !size.FitsIn(free) || best != nil && compareRoom(free, best.free, size) < 0 {
			continue
		}
		for element := group.Front(); element != nil; element = element.Next() {
			if n := element.Value.(*node); acceptable(n) {
				if best == nil || free != best.free || n.changed < best.changed {
					best = n
				}
				break
			}
		}
	}
	return best
}

// room adds up the free room of the nodes where that is useful.
func (p *pool) room(useful func(free yarn.Resource) bool) (total yarn.Resource) {
	for free, group := range p.groups {
		if useful(free) {
			total = total.Add(yarn.Resource{MemoryMB: free.MemoryMB * int64(group.Len()), VCores: free.VCores * group.Len()})
		}
	}
	return total
}

// has reports whether any node passes the test.
func (p *pool) has(test func(*node) bool) bool {
	for n := range p.members {
		if test(n) {
			return true
		}
	}
	return false
}

// compareRoom is a total order, so no choice depends on the order of a map.
func compareRoom(a, b, size yarn.Resource) int {
	holds := func(free yarn.Resource) int64 {
		return min(free.MemoryMB/size.MemoryMB, int64(free.VCores/size.VCores))
	}
	return cmp.Or(cmp.Compare(holds(a), holds(b)), cmp.Compare(a.MemoryMB, b.MemoryMB), cmp.Compare(a.VCores, b.VCores))
}

func anyNode(*node) bool { return true }
