package headroom

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
)

func read(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestTheRoomOutlastsTheFirstCollection(t *testing.T) {
	debug.SetGCPercent(100)
	debug.SetMemoryLimit(1 << 30)
	Make()
	if goal := read("/gc/heap/goal:bytes"); goal < maxBytes {
		t.Errorf("the first collection is due at %d bytes", goal)
	}
	// A large heap must come to be collected as often as usual.
	for read("/gc/gogc:percent") != 100 {
		runtime.GC()
	}
	runtime.GC()
	if goal := read("/gc/heap/goal:bytes"); goal < 2*maxBytes {
		t.Errorf("a later collection is due at %d bytes", goal)
	}
}
