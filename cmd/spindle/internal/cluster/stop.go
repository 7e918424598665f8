package cluster

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/homestate"
	"github.com/spindle/spindle/internal/staging"
	"github.com/spindle/spindle/internal/vfs"
)

// Stop ends the daemons that live, and returns how many there were.
func (l *Local) Stop(ctx context.Context) (stopped int, err error) {
	lock, err := l.lock()
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	daemons, err := l.home.ClusterDaemons().Alive()
	if err != nil {
		return 0, err
	}
	// Nodes go first, so that they can tell the ResourceManager.
	for _, nodes := range []bool{true, false} {
		var group errgroup.Group
		for _, daemon := range daemons {
			if isNode(daemon.Name) == nodes {
				group.Go(func() error { return l.stopDaemon(ctx, daemon) })
			}
		}
		if err := group.Wait(); err != nil {
			return 0, err
		}
	}
	return len(daemons), l.clear()
}

// clear removes what a cluster that has stopped or died leaves behind.
func (l *Local) clear() error {
	if record, found, _ := l.home.RecordedCluster(); found {
		c := record.Configure(conf.New())
		fsys := vfs.New(c)
		defer fsys.Close()
		_ = staging.RemoveJobsOf(fsys, c, record.ClusterTimestamp) // HDFS may have been stopped first
	}
	return l.home.ForgetCluster()
}

func (l *Local) stopDaemon(ctx context.Context, daemon homestate.Daemon) error {
	registry := l.home.ClusterDaemons()
	process, err := os.FindProcess(daemon.PID)
	if err != nil {
		return err
	}
	// The handle is on the right process if the daemon still lives after it was taken.
	if _, alive, err := registry.Find(daemon.Name); !alive {
		return err
	}
	if err := terminate(ctx, process, func() error { return registry.AwaitExit(daemon.Name) }); err != nil {
		return fmt.Errorf("cannot stop %s (process %d): %w", daemon.Name, daemon.PID, err)
	}
	return nil
}
