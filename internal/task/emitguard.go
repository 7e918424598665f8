package task

// EmitGuard notices calls of emit that overlap, which would lose records
// silently. A lock would cost as much as the call, so it works as a Go map
// does: it may miss one overlap, but not many.
type EmitGuard struct{ busy bool }

// Enter starts a call, and panics if another has not left.
func (g *EmitGuard) Enter() {
	if g.busy {
		panic("emit was called from two goroutines at once: hold a sync.Mutex around it, or send the records to one goroutine")
	}
	g.busy = true
}

// Leave ends a call.
func (g *EmitGuard) Leave() { g.busy = false }
