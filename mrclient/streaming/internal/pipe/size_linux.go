package pipe

import "golang.org/x/sys/unix"

// enlarge is only for speed, and fails when the user's share of pipe memory is spent.
func (e end) enlarge() bool {
	_, err := unix.FcntlInt(uintptr(e), unix.F_SETPIPE_SZ, pipeSize)
	return err == nil
}
