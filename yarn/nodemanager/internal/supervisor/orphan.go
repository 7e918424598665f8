package supervisor

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/spindle/spindle/internal/filelock"
)

// StopOrphan ends the container of a supervisor that an earlier NodeManager
// started, given its status file, and waits until it has gone.
func StopOrphan(statusPath string) error {
	file, err := os.Open(statusPath)
	if err != nil {
		return err
	}
	defer file.Close()
	// It is not our child, so there is no event to wait for; and it may be too young to have written its ID.
	const interval, patience = 5 * time.Millisecond, time.Minute
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(interval) {
		recorded, err := readStatus(statusPath)
		// While the lock is held the container runs, so the ID is still its supervisor's.
		if gone, lockErr := filelock.TryLock(file); gone || lockErr != nil {
			return lockErr
		}
		if err != nil {
			return err
		}
		if recorded.pid != 0 {
			_ = syscall.Kill(recorded.pid, syscall.SIGTERM)
			_ = syscall.Kill(recorded.pid, syscall.SIGCONT)
		}
	}
	return fmt.Errorf("the supervisor that holds %s did not stop within %s", statusPath, patience)
}
