package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ownExecutable names the running program, even after its file was replaced or removed.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans makes this process, not init, the new parent of any descendant
// whose parent dies. No process can then leave the tree, and having no children
// means having no descendants.
func adoptOrphans() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// killUnadopted has nothing to do where every orphan is adopted.
func killUnadopted(int) {}

// signalStrays signals the descendants of this process that have left the leader's group.
func signalStrays(leader int, signal syscall.Signal) {
	children := map[int][]procEntry{}
	for _, process := range processes() {
		children[process.parent] = append(children[process.parent], process)
	}
	for queue := children[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		process := queue[0]
		if process.group != leader {
			_ = syscall.Kill(process.pid, signal)
		}
		queue = append(queue, children[process.pid]...)
		delete(children, process.pid)
	}
}

// killSession kills what a dead supervisor left in its session.
func killSession(session int) {
	for deadline := time.Now().Add(killPatience); time.Now().Before(deadline); time.Sleep(killInterval) {
		found := false
		for _, process := range processes() {
			if process.session == session && process.state != 'Z' {
				_ = syscall.Kill(process.pid, syscall.SIGKILL)
				found = true
			}
		}
		if !found {
			return
		}
	}
}

// procEntry is the start of a /proc/PID/stat.
type procEntry struct {
	pid, parent, group, session int
	state                       rune
}

// processes lists the machine's processes, less those that end meanwhile. The
// procfs library would have a supervisor initialise regexp and net first.
func processes() (all []procEntry) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The fields follow the command's name, which may itself hold a bracket.
		fields := string(stat[bytes.LastIndexByte(stat, ')')+1:])
		p := procEntry{pid: pid}
		if _, err := fmt.Sscanf(fields, " %c %d %d %d", &p.state, &p.parent, &p.group, &p.session); err == nil {
			all = append(all, p)
		}
	}
	return all
}
