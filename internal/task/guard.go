package task

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
)

const maxFrames = 8

// Guard runs a job's code, and turns a panic into an error that shows the
// author's stack frames and none of the engine's. The code has a goroutine of
// its own, so that runtime.Goexit, which cannot be recovered, is an error too.
func Guard(run func() error) error {
	result := make(chan error)
	go func() {
		var err error
		returned := false
		defer func() {
			switch cause := recover().(type) {
			case nil:
				if !returned {
					err = fmt.Errorf("the job's code called runtime.Goexit, as testing's Fatal does; return an error instead%s", authorFrames())
				}
			case error:
				err = fmt.Errorf("panic: %w%s", cause, authorFrames())
			default:
				err = fmt.Errorf("panic: %v%s", cause, authorFrames())
			}
			result <- err
		}()
		err = run()
		returned = true
	}()
	return <-result
}

func authorFrames() string {
	callers := make([]uintptr, 100)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	var author, all []string
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "runtime.") {
			continue
		}
		line := fmt.Sprintf("\n  in %s (%s:%d)", frame.Function, frame.File, frame.Line)
		if all = append(all, line); !inEngine(frame) {
			author = append(author, line)
		}
	}
	if len(author) == 0 {
		author = all // the fault is the engine's own
	}
	return strings.Join(author[:min(len(author), maxFrames)], "")
}

// inEngine goes by file, since an inlined function takes its caller's name.
func inEngine(frame runtime.Frame) bool {
	entry := reflect.ValueOf(Guard).Pointer()
	thisFile, _ := runtime.FuncForPC(entry).FileLine(entry)
	file, inModule := strings.CutPrefix(frame.File, strings.TrimSuffix(thisFile, "internal/task/guard.go"))
	if !inModule || strings.HasSuffix(file, "_test.go") {
		return false
	}
	folder, _, _ := strings.Cut(file, "/")
	return folder == "cmd" || folder == "internal" || folder == "mrappmaster" || folder == "mrclient" || folder == "shuffle"
}
