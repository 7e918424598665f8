// Package headroom spares a process with a small heap most of its garbage collections.
package headroom

import (
	"runtime"
	"runtime/debug"
	"sync"
)

const (
	maxBytes = 24 << 20
	// firstGoal is the heap at which the collector first runs, with GOGC at 100.
	firstGoal = 4 << 20
)

var (
	once sync.Once
	// ballast is never touched, and so costs no memory, but the collector counts it as live.
	ballast []byte
)

// Make lets the heap grow by some megabytes more between collections, in
// proportion to the memory limit. A brief process then ends before its first.
func Make() {
	once.Do(func() {
		size := min(maxBytes, debug.SetMemoryLimit(-1)/32)
		// Allocating the ballast would itself start a collection, so until there
		// has been one, a higher percentage stands in for it.
		standIn := int(max(size, firstGoal) * 100 / firstGoal)
		usual := debug.SetGCPercent(standIn)
		if usual != 100 {
			debug.SetGCPercent(usual) // the user has chosen
			return
		}
		runtime.AddCleanup(new(*byte), func(size int64) {
			ballast = make([]byte, size)
			runtime.KeepAlive(ballast)
			if current := debug.SetGCPercent(usual); current != standIn {
				debug.SetGCPercent(current) // the job's code has chosen meanwhile
			}
		}, size)
	})
}
