package task_test

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/task"
)

func TestGuardPassesOnWhatTheCodeReturns(t *testing.T) {
	for _, want := range []error{nil, io.EOF} {
		if got := task.Guard(func() error { return want }); !errors.Is(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestGuardTellsHowAndWhereTheCodeStopped(t *testing.T) {
	for want, stop := range map[string]func(){"panic: no luck": func() { panic("no luck") }, "runtime.Goexit": runtime.Goexit} {
		err := task.Guard(func() error { stop(); return nil })
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "guard_test.go") {
			t.Errorf("got %v; want %q and this file's name", err, want)
		}
	}
}
