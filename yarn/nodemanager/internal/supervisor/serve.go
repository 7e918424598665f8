package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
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

// Serve acts as a supervisor and exits, if this process was started as one.
// Otherwise it returns at once.
func Serve() {
	if len(os.Args) < 2 || os.Args[1] != Role {
		return
	}
	if err := supervise(); err != nil {
		fmt.Fprintln(os.Stderr, "spindle supervisor:", err)
		os.Exit(1)
	}
	syscall.Exit(0) // os.Exit(0) takes a second in a program built with -race
}

func supervise() error {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	var o order
	if err := json.NewDecoder(os.Stdin).Decode(&o); err != nil {
		return fmt.Errorf("reading what to run: %w", err)
	}
	for descriptor := statusDescriptor; descriptor < firstHeldDescriptor+o.Held; descriptor++ {
		syscall.CloseOnExec(descriptor)
	}
	statusFile := os.NewFile(statusDescriptor, "status file")
	if err := errors.Join(recordStart(statusFile), adoptOrphans()); err != nil {
		return err
	}
	leader, err := startCommand(o)
	if err != nil {
		return err
	}
	if o.DiesWithParent {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			stop <- syscall.SIGHUP
		}()
	}
	exit, err := watch(leader, stop, o.KillDelay)
	if err != nil {
		return err
	}
	return recordExit(statusFile, exit)
}

// startCommand starts the container's first process, as the leader of a process
// group, so that a script's `kill 0` spares the supervisor.
func startCommand(o order) (pid int, err error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	attributes := &syscall.ProcAttr{
		Dir: string(o.Dir),
		// Hadoop's tasks measure the process tree beneath JVM_PID.
		Env:   []string{"JVM_PID=" + strconv.Itoa(os.Getpid())},
		Files: []uintptr{null.Fd(), 1, 2},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	}
	for _, variable := range o.Env {
		attributes.Env = append(attributes.Env, string(variable))
	}
	command := string(o.Command)
	if words, plain := plainWords(command); plain {
		// On failure the shell gets its turn: it runs scripts that lack #!, and explains the rest.
		if pid, err := syscall.ForkExec(words[0], words, attributes); err == nil {
			return pid, nil
		}
	}
	for _, shell := range []string{"/bin/bash", "/bin/sh"} {
		if pid, err = syscall.ForkExec(shell, []string{shell, "-c", command}, attributes); !errors.Is(err, syscall.ENOENT) {
			break
		}
	}
	if errors.Is(err, syscall.E2BIG) {
		return 0, fmt.Errorf("the command or the environment is too long for this system; pass big values in files: %w", err)
	}
	return pid, os.NewSyscallError("starting the shell", err)
}

// plainWords splits a command that names a program by its path and leaves a
// shell nothing to do, which saves starting one.
func plainWords(command string) (words []string, plain bool) {
	special := strings.ContainsFunc(command, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune(" _-+=.,:/@", r)
	})
	words = strings.Fields(command)
	return words, !special && len(words) > 0 && strings.Contains(words[0], "/") && !strings.Contains(words[0], "=")
}

// watch waits for the leader to end or for a request to stop, and then ends
// whatever is left: first with SIGTERM, and after killDelay with SIGKILL.
func watch(leader int, stop <-chan os.Signal, killDelay time.Duration) (Exit, error) {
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
	}
	signalTree(leader, syscall.SIGTERM)
	deadline := time.Now().Add(killDelay + killPatience)
	for pause := killDelay; time.Now().Before(deadline); pause = killInterval {
		select {
		case <-childless:
			killUnadopted(leader)
			return <-ended, nil
		case <-time.After(pause):
			signalTree(leader, syscall.SIGKILL)
		}
	}
	return Exit{}, fmt.Errorf("a process of the container is still there %s after SIGKILL", killPatience)
}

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
