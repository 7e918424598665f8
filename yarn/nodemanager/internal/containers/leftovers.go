package containers

import (
	"errors"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/spindle/spindle/yarn/nodemanager/internal/layout"
	"github.com/spindle/spindle/yarn/nodemanager/internal/supervisor"
)

// RemoveLeftovers ends the containers, and removes the files, that a node which
// did not stop cleanly left in the local folders.
func RemoveLeftovers(local *layout.Local) error {
	statusFiles, err := local.StatusFiles()
	if err != nil {
		return err
	}
	var stops errgroup.Group
	for _, statusFile := range statusFiles {
		stops.Go(func() error {
			if err := supervisor.StopOrphan(statusFile); err != nil {
				return err
			}
			return os.Remove(statusFile)
		})
	}
	return errors.Join(stops.Wait(), local.RemoveAllApplications())
}
