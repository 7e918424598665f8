//go:build !linux

package supervisor

import (
	"os"
	"syscall"
)

// Without a subreaper, a container's tree is its process group.

func ownExecutable() (string, error) { return os.Executable() }

func adoptOrphans() error { return nil }

func killUnadopted(leader int) { signalTree(leader, syscall.SIGKILL) }

func signalTree(leader int, signal syscall.Signal) { _ = syscall.Kill(-leader, signal) }

// killSession does nothing: there is no portable way to list a session.
func killSession(int) {}
