package master

import (
	"context"
	"time"

	"github.com/spindle/spindle/internal/conf"
)

// watchSilence has the machine look for attempts that have timed out, until ctx ends.
func (m *Master) watchSilence(ctx context.Context) {
	timeout := conf.TaskTimeout.Get(m.config.Conf)
	if timeout == 0 {
		return
	}
	ticker := time.NewTicker(min(timeout/4, 5*time.Second))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			m.step(m.job.FailSilent)
		case <-ctx.Done():
			return
		}
	}
}
