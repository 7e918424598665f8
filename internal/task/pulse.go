package task

import "sync/atomic"

// Pulse is how an attempt shows that it is not stuck. Beat is cheap enough to
// call for each record, from any goroutine.
type Pulse struct{ beaten atomic.Bool }

// Beat notes a sign of life.
func (p *Pulse) Beat() {
	if !p.beaten.Load() { // a load costs far less than a store
		p.beaten.Store(true)
	}
}

// Take reports whether there has been a beat since the last call.
func (p *Pulse) Take() bool { return p.beaten.Swap(false) }
