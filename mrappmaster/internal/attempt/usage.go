package attempt

import (
	"runtime"
	"runtime/metrics"
	"syscall"
	"time"

	"github.com/spindle/spindle/internal/counters"
)

// usage is what this process, and the children it has waited for, have used.
type usage struct {
	cpu, gc      time.Duration
	peakResident int64
}

func currentUsage() usage {
	var u usage
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var used syscall.Rusage
		_ = syscall.Getrusage(who, &used) // fails only for a wrong argument
		u.cpu += time.Duration(used.Utime.Nano() + used.Stime.Nano())
		u.peakResident += used.Maxrss
	}
	if runtime.GOOS != "darwin" {
		u.peakResident <<= 10
	}
	gc := []metrics.Sample{{Name: "/cpu/classes/gc/total:cpu-seconds"}}
	metrics.Read(gc)
	u.gc = time.Duration(gc[0].Value.Float64() * float64(time.Second))
	return u
}

func (u usage) addSince(began usage, values counters.Values) {
	values.Add(counters.CPUMilliseconds, (u.cpu - began.cpu).Milliseconds())
	values.Add(counters.GCTimeMillis, (u.gc - began.gc).Milliseconds())
	values.Add(counters.PhysicalMemoryBytes, u.peakResident)
}
