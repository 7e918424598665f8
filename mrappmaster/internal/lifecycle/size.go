package lifecycle

import (
	"math"

	"github.com/spindle/spindle/yarn"
)

// slack keeps rounding errors from moving a product such as 0.07 x 100 across
// a whole number.
const slack = 1e-9

func times(r yarn.Resource, n int) yarn.Resource {
	return yarn.Resource{MemoryMB: r.MemoryMB * int64(n), VCores: r.VCores * n}
}

// shareOf rounds down.
func shareOf(r yarn.Resource, fraction float64) yarn.Resource {
	return yarn.Resource{MemoryMB: int64(float64(r.MemoryMB)*fraction + slack), VCores: int(float64(r.VCores)*fraction + slack)}
}

// fitting is how many of unit fit into room.
func fitting(unit, room yarn.Resource) int {
	return max(0, min(int(room.MemoryMB/unit.MemoryMB), room.VCores/unit.VCores))
}

// covering is how many of unit it takes to make up amount.
func covering(unit, amount yarn.Resource) int {
	return int(math.Ceil(max(float64(amount.MemoryMB)/float64(unit.MemoryMB), float64(amount.VCores)/float64(unit.VCores))))
}
