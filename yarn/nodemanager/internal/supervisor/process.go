// Package supervisor runs a container under a process of its own, which owns
// the container's whole process tree and records how it ended.
//
// The supervisor is this executable, started again in a new session, so neither
// a terminal's Ctrl-C nor the NodeManager's death reaches it. It is given:
//
//	fd 0     a pipe: the Spec, then nothing until the NodeManager is gone
//	fd 1, 2  the container's stdout and stderr
//	fd 3     the status file, locked for as long as the supervisor lives
//	fd 4...  files whose locks must last as long as the container
//
// SIGTERM asks it to end the container. It exits only when no process is left.
package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/spindle/spindle/yarn/nodemanager/internal/disk"
)

// Role is the argument that makes an executable act as a supervisor.
const Role = "spindle-role:supervisor"

const (
	statusDescriptor    = 3
	firstHeldDescriptor = 4
)

// Spec says what to run.
type Spec struct {
	// Command is a line for the shell.
	Command string
	Env     []string
	Dir     string
	// KillDelay is the time between SIGTERM and SIGKILL.
	KillDelay time.Duration
	// DiesWithParent ends the container when the process that started it is gone.
	DiesWithParent bool
}

// Files are the files of a supervisor. The caller may close its own copies as
// soon as Start returns.
type Files struct {
	// Status names a file to create, for the supervisor's ID and the exit status.
	Status         string
	Stdout, Stderr *os.File
	// Held stay open, and so keep their locks, until the container has ended.
	Held []*os.File
}

// order is a Spec on the pipe. Text travels as bytes, since JSON would replace
// whatever in a path or a variable is not UTF-8.
type order struct {
	Command, Dir   []byte
	Env            [][]byte
	KillDelay      time.Duration
	DiesWithParent bool
	Held           int
}

// Process is a running supervisor.
type Process struct {
	process    *os.Process
	lifeline   *os.File
	statusPath string
}

// Start starts a supervisor, which starts the container.
func Start(spec Spec, files Files) (*Process, error) {
	executable, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	status, err := os.OpenFile(files.Status, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer status.Close()
	if err := disk.Lock(status, disk.Exclusive); err != nil {
		return nil, err
	}
	orders, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	process, err := os.StartProcess(executable, []string{os.Args[0], Role}, &os.ProcAttr{
		Dir: "/",
		// One thread is all it needs, and starts fastest. The first entry of a name wins.
		Env:   append([]string{"GOMAXPROCS=1"}, os.Environ()...),
		Files: append([]*os.File{orders, files.Stdout, files.Stderr, status}, files.Held...),
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	orders.Close()
	if err != nil {
		lifeline.Close()
		return nil, err
	}
	sent := order{
		Command: []byte(spec.Command), Dir: []byte(spec.Dir),
		KillDelay: spec.KillDelay, DiesWithParent: spec.DiesWithParent, Held: len(files.Held),
	}
	for _, variable := range spec.Env {
		sent.Env = append(sent.Env, []byte(variable))
	}
	// This fails only if the supervisor has died, which Wait reports with its cause.
	_ = json.NewEncoder(lifeline).Encode(sent)
	return &Process{process: process, lifeline: lifeline, statusPath: files.Status}, nil
}

// Stop asks for the container to be ended, and does not wait.
func (p *Process) Stop() {
	// These fail only if the supervisor has already gone.
	_ = p.process.Signal(syscall.SIGTERM)
	_ = p.process.Signal(syscall.SIGCONT)
}

// Wait returns once no process of the container is left. An error means that
// the supervisor could not tell how the container ended.
func (p *Process) Wait() (Exit, error) {
	defer p.lifeline.Close()
	state, err := p.process.Wait()
	if err != nil {
		return Exit{}, err
	}
	recorded, err := readStatus(p.statusPath)
	if err == nil && recorded.exit != nil {
		return *recorded.exit, nil
	}
	if recorded.pid != 0 || err != nil {
		killSession(p.process.Pid)
	}
	return Exit{}, errors.Join(fmt.Errorf("the container's supervisor ended with no result (%s)", state), err)
}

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
		// While the lock is held the supervisor lives, so the ID is still its own.
		if gone, lockErr := disk.TryLock(file); gone || lockErr != nil {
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
