package yarn

import "fmt"

// Resource is an amount of memory and processor.
type Resource struct {
	MemoryMB int64
	VCores   int
}

// Add returns the sum of r and other.
func (r Resource) Add(other Resource) Resource {
	return Resource{r.MemoryMB + other.MemoryMB, r.VCores + other.VCores}
}

// Sub returns r less other, which may be negative.
func (r Resource) Sub(other Resource) Resource {
	return Resource{r.MemoryMB - other.MemoryMB, r.VCores - other.VCores}
}

// FitsIn reports whether room has enough of both memory and vcores for r.
func (r Resource) FitsIn(room Resource) bool {
	return r.MemoryMB <= room.MemoryMB && r.VCores <= room.VCores
}

// String gives text such as "1024 MB and 1 vcore".
func (r Resource) String() string {
	if r.VCores == 1 {
		return fmt.Sprintf("%d MB and 1 vcore", r.MemoryMB)
	}
	return fmt.Sprintf("%d MB and %d vcores", r.MemoryMB, r.VCores)
}

// Priority orders the requests of one application: the lowest is served first.
type Priority int32

// Places that a ResourceRequest can name, besides hosts and other racks.
const (
	// Anywhere stands for every node.
	Anywhere = "*"
	// DefaultRack is the rack of a node for which no other is known.
	DefaultRack = "/default-rack"
)

// ResourceRequest is one row in the table of what an application still wants.
// It replaces the row with the same priority, place and size.
//
// The row for Anywhere says how many containers to grant. Rows for hosts and
// racks say how many of those would be welcome there. So one container near a
// block with three replicas takes a row for each host, one for each rack and
// one for Anywhere, all with a count of 1. The ResourceManager lowers the rows
// of a node's host, of its rack and of Anywhere as it grants a container there.
type ResourceRequest struct {
	Priority Priority
	// Place is a host as in NodeID, a rack (which starts with a slash) or Anywhere.
	Place string
	Size  Resource
	// Count is a total, not a change. Zero withdraws the row.
	Count int
	// Strict is the opposite of Hadoop's relaxLocality. On a rack's row it
	// grants only hosts that are asked for; on Anywhere, only such hosts and racks.
	Strict bool
}
