package pipe

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// end is our end of a pipe, which never blocks. It is not an os.File, since Go's
// poller would wake another thread at each of the program's reads and writes.
type end int

// closedEnd is a descriptor that poll passes over.
const closedEnd end = -1

// connect makes the pipe for one of a program's standard files.
func connect(standard int) (ours end, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // no other program may inherit the ends
	defer syscall.ForkLock.RUnlock()
	var fds [2]int
	if err := unix.Pipe(fds[:]); err != nil {
		return closedEnd, nil, os.NewSyscallError("pipe", err)
	}
	if standard == unix.Stdin {
		fds[0], fds[1] = fds[1], fds[0]
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return end(fds[0]), os.NewFile(uintptr(fds[1]), "pipe"), os.NewSyscallError("fcntl", unix.SetNonblock(fds[0], true))
}

func (e *end) close() {
	if *e != closedEnd {
		_ = unix.Close(int(*e)) // a pipe holds nothing to lose
		*e = closedEnd
	}
}

// mustWait reports whether a call only came too early, or was interrupted.
func mustWait(err error) bool { return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) }

// output is a pipe that a program writes lines to.
type output struct {
	end
	lines lineBuffer
}

func (o *output) read() (int, error) {
	switch n, err := unix.Read(int(o.end), o.lines.room()); {
	case n > 0:
		return n, o.lines.add(n)
	case err == nil:
		o.close()
		return 0, o.lines.flush()
	case mustWait(err):
		return 0, nil
	default:
		return 0, os.NewSyscallError("read", err)
	}
}
