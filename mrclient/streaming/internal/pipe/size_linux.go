package pipe

import (
	"os"

	"golang.org/x/sys/unix"
)

// enlarge is only for speed, and fails when the user's share of pipe memory is spent.
func enlarge(pipe *os.File) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize) })
	}
}
