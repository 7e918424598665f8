package integration

import (
	"strings"
	"testing"
)

// A job that has only been submitted has counted no points.
func TestDetachedPiPrintsNoEstimate(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.startCluster()
	pi := s.start("run", "pi", "2", "5", "--detach")
	if err := pi.Wait(); err == nil || strings.Contains(pi.stdout.String(), "Estimated") {
		t.Errorf("pi ended with %v, and printed %q", err, &pi.stdout)
	}
	pi.says("--detach")
}
