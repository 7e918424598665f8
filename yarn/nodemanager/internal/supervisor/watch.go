package supervisor

import (
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"
)

const (
	// killInterval is the pause between rounds of SIGKILL, which catch a process
	// that was forked during the round before.
	killInterval = 20 * time.Millisecond
	// killPatience bounds the wait for a process that cannot be killed, such as
	// one stuck on a dead disk.
	killPatience = 30 * time.Second
)

// watch waits for the leader to end, or for stop or abandoned to close, and then
// ends whatever is left: first with SIGTERM, and after killDelay with SIGKILL.
func watch(leader int, stop, abandoned <-chan struct{}, killDelay time.Duration) (Exit, error) {
	ended := make(chan Exit, 1)
	leftovers := make(chan struct{})
	childless := make(chan struct{})
	go reap(leader, ended, leftovers, childless)
	select {
	case <-childless:
		killUnadopted(leader)
		return <-ended, nil
	case <-leftovers:
	case <-stop:
	case <-abandoned:
	}
	signalGroup(leader, syscall.SIGTERM)
	// Strays take a search of all the machine's processes, and most containers are gone before it is due.
	strays, kill := time.After(min(killInterval, killDelay/2)), time.After(killDelay)
	// Only once: an emptied group's number may pass to a stranger.
	killGroup := sync.OnceFunc(func() { signalGroup(leader, syscall.SIGKILL) })
	for deadline := time.Now().Add(killDelay + killPatience); time.Now().Before(deadline); {
		select {
		case <-childless:
			killUnadopted(leader)
			return <-ended, nil
		case <-strays:
			signalStrays(leader, syscall.SIGTERM)
		case <-kill:
			killGroup()
			signalStrays(leader, syscall.SIGKILL)
			kill = time.After(killInterval)
		}
	}
	return Exit{}, fmt.Errorf("a process of the container is still there %s after SIGKILL", killPatience)
}

// signalGroup reaches the leader's group at one stroke, so no fork slips past.
func signalGroup(leader int, signal syscall.Signal) { _ = syscall.Kill(-leader, signal) }

// reap collects children until there are none, and then closes childless. It
// closes leftovers if any outlive the leader. Most containers leave nothing, and
// learn so from one system call rather than by a search of all processes.
func reap(leader int, ended chan<- Exit, leftovers, childless chan<- struct{}) {
	defer close(childless)
	for options := 0; ; {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, options, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == leader:
			ended <- exitOf(status)
			options, leader = syscall.WNOHANG, -1
		case pid == 0:
			close(leftovers)
			options = 0
		}
	}
}
