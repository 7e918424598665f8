package attempt

import (
	"sync"

	"github.com/spindle/spindle/internal/machine"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/vfs"
)

// A job whose map output takes more than one part in crowding of the memory cannot
// keep its input cached beside it. The kernel would evict the output, which the
// reduces still need, and keep the input, which nobody does.
const crowding = 4

var hostMemory = sync.OnceValues(machine.Memory)

// crowdsCache judges a job's map output by that of one of its maps.
func crowdsCache(partitionBytes []int64, maps int, memory func() (int64, error)) bool {
	var output int64
	for _, size := range partitionBytes {
		output += size
	}
	if maps < 2 || output == 0 {
		return false
	}
	total, err := memory()
	return err == nil && output > total/crowding/int64(maps)
}

// forget lets the next map's output take the pages of a split that has been read.
func forget(split record.Split) {
	for _, r := range split.Ranges {
		vfs.Forget(r.File, r.Offset, r.Length)
	}
}
