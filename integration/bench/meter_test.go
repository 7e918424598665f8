//go:build hadoop && linux

package bench

import (
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// forkedNotExeced is the kernel's PF_FORKNOEXEC. Such a process shows its parent's memory as its own.
const forkedNotExeced = 0x40

// ticksPerSecond is the unit of the times in /proc.
const ticksPerSecond = 100

// A tree is the processes that work for one run: the given daemons, the children
// that this process gains from now on, and all that descend from either.
type tree struct {
	// member remembers every process seen, so that a sample reads only the members' files.
	member map[int]bool
}

func newTree(daemons []int) *tree {
	t := &tree{member: map[int]bool{os.Getpid(): false}}
	for _, pid := range daemons {
		t.member[pid] = true
	}
	t.stats(0)
	return t
}

// stats describes the members, and takes in the new children of adopter.
func (t *tree) stats(adopter int) []procfs.ProcStat {
	processes, _ := procfs.AllProcs() // hardware has already read /proc
	var stats []procfs.ProcStat
	for _, process := range processes {
		if t.holds(process.PID, adopter) {
			if stat, err := process.Stat(); err == nil {
				stats = append(stats, stat)
			}
		}
	}
	return stats
}

func (t *tree) holds(pid, adopter int) bool {
	if member, seen := t.member[pid]; seen {
		return member
	}
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	stat, err := process.Stat()
	if err != nil {
		return false
	}
	t.member[pid] = stat.PPID != 0 && (stat.PPID == adopter || t.holds(stat.PPID, adopter))
	return t.member[pid]
}

func (t *tree) members() []procfs.ProcStat { return t.stats(os.Getpid()) }

// cpu is the time of the members, and of the children that they have waited for.
func (t *tree) cpu() float64 {
	ticks := 0
	for _, stat := range t.members() {
		ticks += int(stat.UTime+stat.STime) + stat.CUTime + stat.CSTime
	}
	return float64(ticks) / ticksPerSecond
}

// memory is the sum of the members' resident sets, and the highest that one of
// them, other than root, has ever had.
func (t *tree) memory(root int) (sum, largestChild float64) {
	for _, stat := range t.members() {
		process, err := procfs.NewProc(stat.PID)
		if err != nil || stat.Flags&forkedNotExeced != 0 {
			continue
		}
		if status, err := process.NewStatus(); err == nil {
			sum += float64(status.VmRSS)
			if stat.PID != root {
				largestChild = max(largestChild, float64(status.VmHWM))
			}
		}
	}
	return sum, largestChild
}

// proportionalMemory divides each resident page among the processes that map it,
// so that an executable which several members run counts once.
func (t *tree) proportionalMemory() (sum float64, err error) {
	for _, stat := range t.members() {
		process, err := procfs.NewProc(stat.PID)
		if err != nil {
			return 0, err
		}
		rollup, err := process.ProcSMapsRollup()
		if err != nil {
			return 0, err
		}
		sum += float64(rollup.Pss)
	}
	return sum, nil
}

// watchMemory samples until done is closed: often at first, for the sake of
// short runs, and then so seldom that it costs nothing.
func (t *tree) watchMemory(root int, done <-chan struct{}) (peaks usage) {
	for start := time.Now(); ; {
		select {
		case <-done:
			return peaks
		case <-time.After(min(max(time.Since(start)/4, 8*time.Millisecond), 100*time.Millisecond)):
		}
		sum, largestChild := t.memory(root)
		peaks.memory, peaks.largestChild = max(peaks.memory, sum), max(peaks.largestChild, largestChild)
	}
}

// measure times a command and then finish. The daemons' time and memory count
// too, and the time, but not the memory, of those that serve every contender.
func measure(command *exec.Cmd, finish func() error, daemons, shared []int) (usage, error) {
	resident, working := newTree(daemons), newTree(slices.Concat(daemons, shared))
	cpuBefore := working.cpu()
	start := time.Now()
	if err := command.Start(); err != nil {
		return usage{}, err
	}
	done, peaks := make(chan struct{}), make(chan usage)
	go func() { peaks <- resident.watchMemory(command.Process.Pid, done) }()
	err := command.Wait()
	if err == nil {
		err = finish()
	}
	wall := time.Since(start)
	close(done)
	used := <-peaks
	used.wall = wall.Seconds()
	used.cpu = working.cpu() - cpuBefore + (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
	return used, err
}
