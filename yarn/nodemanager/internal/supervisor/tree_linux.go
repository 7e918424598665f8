package supervisor

import (
	"os"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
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

// signalTree signals every descendant of this process once, parents first.
func signalTree(leader int, signal syscall.Signal) {
	children := map[int][]procfs.ProcStat{}
	for _, process := range processes() {
		children[process.PPID] = append(children[process.PPID], process)
	}
	groupSignalled := false
	for queue := children[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		process := queue[0]
		switch {
		case process.PGRP != leader:
			_ = syscall.Kill(process.PID, signal)
		case !groupSignalled:
			// A group is signalled at one stroke, so no fork slips past.
			_ = syscall.Kill(-leader, signal)
			groupSignalled = true
		}
		queue = append(queue, children[process.PID]...)
		delete(children, process.PID)
	}
}

// killSession kills what a dead supervisor left in its session.
func killSession(session int) {
	for deadline := time.Now().Add(killPatience); time.Now().Before(deadline); time.Sleep(killInterval) {
		found := false
		for _, process := range processes() {
			if process.Session == session && process.State != "Z" {
				_ = syscall.Kill(process.PID, syscall.SIGKILL)
				found = true
			}
		}
		if !found {
			return
		}
	}
}

// processes lists the machine's processes, less those that end meanwhile.
func processes() []procfs.ProcStat {
	all, _ := procfs.AllProcs()
	stats := make([]procfs.ProcStat, 0, len(all))
	for _, process := range all {
		if stat, err := process.Stat(); err == nil {
			stats = append(stats, stat)
		}
	}
	return stats
}
