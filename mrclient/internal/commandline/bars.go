package commandline

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/spindle/spindle/internal/mrwire"
)

const barWidth = 40

// bars is the screen for a terminal. It is redrawn when there is news, so the
// end of a job never waits for a frame.
type bars struct {
	progress      *mpb.Progress
	refresh       chan any
	stopped       chan any
	maps, reduces bar
}

// bar appears once it has tasks to show.
type bar struct {
	drawn *mpb.Bar
	label atomic.Pointer[string]
}

func newBars(w io.Writer, options ...mpb.ContainerOption) *bars {
	b := &bars{refresh: make(chan any), stopped: make(chan any)}
	b.progress = mpb.New(append(options,
		mpb.WithOutput(w), mpb.WithManualRefresh(b.refresh), mpb.WithShutdownNotifier(b.stopped))...)
	return b
}

func (b *bars) draw(maps, reduces mrwire.Tasks) {
	b.maps.set(b.progress, "map   ", maps)
	b.reduces.set(b.progress, "reduce", reduces)
	b.redraw()
}

func (b *bars) say(message string) {
	fmt.Fprintln(b.progress, message)
	b.redraw()
}

func (b *bars) redraw() {
	select {
	case b.refresh <- nil:
	case <-b.stopped:
	}
}

func (b *bars) close() { b.progress.Shutdown() }

func (b *bar) set(progress *mpb.Progress, name string, tasks mrwire.Tasks) {
	if tasks.Total == 0 {
		return
	}
	label := fmt.Sprintf("%3d%%  %d/%d", percent(tasks), tasks.Succeeded, tasks.Total)
	if tasks.Running > 0 {
		label += fmt.Sprintf(", %d running", tasks.Running)
	}
	b.label.Store(&label)
	if b.drawn == nil {
		// A bar made with no total never completes, so it can go back when work is lost.
		drawn, err := progress.Add(0, mpb.BarStyle().Tip("=").Build(), mpb.BarWidth(barWidth),
			mpb.PrependDecorators(decor.Name(name)),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *b.label.Load() })))
		if err != nil {
			return // the terminal is gone
		}
		b.drawn = drawn
		b.drawn.SetTotal(100, false)
	}
	b.drawn.SetCurrent(int64(percent(tasks)))
}
