package record

import (
	"cmp"
	"slices"
	"sort"

	"github.com/spindle/spindle/internal/vfs"
)

// maxReplicas bounds the hosts that a split asks the scheduler for.
const maxReplicas = 10

// holdings adds up how many of a split's bytes each place stores.
type holdings struct {
	// places keeps the file system's order, which settles ties.
	places []vfs.Replica
	bytes  map[vfs.Replica]int64
}

func (h *holdings) add(blocks []vfs.Block, r Range) {
	end := r.end()
	first := sort.Search(len(blocks), func(i int) bool { return blocks[i].Offset+blocks[i].Length > r.Offset })
	for _, block := range blocks[first:] {
		if block.Offset >= end {
			break
		}
		if h.bytes == nil {
			h.bytes = map[vfs.Replica]int64{}
		}
		for _, place := range block.Replicas {
			if _, known := h.bytes[place]; !known {
				h.places = append(h.places, place)
			}
			h.bytes[place] += min(end, block.Offset+block.Length) - max(r.Offset, block.Offset)
		}
	}
}

// best returns the place that holds the most, and those that come close to it.
func (h *holdings) best() []vfs.Replica {
	slices.SortStableFunc(h.places, func(a, b vfs.Replica) int { return cmp.Compare(h.bytes[b], h.bytes[a]) })
	count := 0
	for count < min(len(h.places), maxReplicas) && 4*h.bytes[h.places[count]] >= 3*h.bytes[h.places[0]] {
		count++
	}
	return h.places[:count]
}
