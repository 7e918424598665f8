package supervisor

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spindle/spindle/yarn/nodemanager/internal/disk"
)

// parentRole makes the test binary start a supervisor and then wait to be killed.
const parentRole = "test-role:parent"

func TestMain(m *testing.M) {
	Serve()
	if len(os.Args) == 5 && os.Args[1] == parentRole {
		spec := Spec{Command: os.Args[2], Env: os.Environ(), DiesWithParent: os.Args[4] == "true"}
		process, err := Start(spec, Files{Status: os.Args[3], Stdout: os.Stdout, Stderr: os.Stderr})
		if err != nil {
			panic(err)
		}
		_, _ = process.Wait()
		return
	}
	os.Exit(m.Run())
}

// output reads a container's stdout and stderr. Every process of the container
// holds the pipe, so its end proves that none is left.
type output struct {
	t *testing.T
	*bufio.Reader
}

func newOutput(t *testing.T) (output, *os.File) {
	t.Helper()
	reader, writer, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { reader.Close() })
	check(t, reader.SetReadDeadline(time.Now().Add(time.Minute)))
	return output{t, bufio.NewReader(reader)}, writer
}

func (o output) line() string {
	o.t.Helper()
	line, err := o.ReadString('\n')
	check(o.t, err)
	return strings.TrimSpace(line)
}

func (o output) untilAllAreGone() string {
	o.t.Helper()
	rest, err := io.ReadAll(o)
	check(o.t, err)
	return string(rest)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, spec Spec, held ...*os.File) (*Process, output) {
	t.Helper()
	out, writer := newOutput(t)
	defer writer.Close()
	spec.Env = append(spec.Env, "PATH="+os.Getenv("PATH"))
	process, err := Start(spec, Files{Status: filepath.Join(t.TempDir(), "status"), Stdout: writer, Stderr: writer, Held: held})
	check(t, err)
	t.Cleanup(process.Stop)
	return process, out
}

func wantExit(t *testing.T, process *Process, want Exit) {
	t.Helper()
	if got, err := process.Wait(); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func needLinux(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("setsid"); err != nil || runtime.GOOS != "linux" {
		t.Skip("only Linux lets a supervisor follow processes that leave its group")
	}
}

func TestExitStatusAndOutput(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "bare-script"), []byte("echo ran $1\n"), 0o755))
	for command, want := range map[string]struct {
		exit   Exit
		output string
	}{
		"/bin/echo no shell":       {Exit{}, "no shell\n"},
		"./bare-script too":        {Exit{}, "ran too\n"},
		"echo $V >&2; exit 3":      {Exit{Code: 3}, "\xff\n"},
		"kill -KILL $$":            {Exit{Code: 137, Signal: syscall.SIGKILL}, ""},
		"kill 0":                   {Exit{Code: 143, Signal: syscall.SIGTERM}, ""},
		"./missing":                {Exit{Code: 127}, "./missing"},
		"cat; echo >&3 || echo no": {Exit{}, "no\n"},
	} {
		t.Run(command, func(t *testing.T) {
			process, out := start(t, Spec{Command: command, Dir: dir, Env: []string{"V=\xff"}})
			wantExit(t, process, want.exit)
			if got := out.untilAllAreGone(); !strings.Contains(got, want.output) {
				t.Errorf("got %q, want %q in it", got, want.output)
			}
		})
	}
}

// escape leaves a process that ignores SIGTERM, in a new session, whose parent is gone.
const escape = `(trap '' TERM; setsid sh -c 'echo ready; exec sleep 600 >&2' &) | head -n 1; `

func TestLeftoversDieWithTheLeader(t *testing.T) {
	needLinux(t)
	process, out := start(t, Spec{Command: escape + "sleep 600 & exit 7"})
	wantExit(t, process, Exit{Code: 7})
	out.untilAllAreGone()
}

func TestStopAsksFirst(t *testing.T) {
	process, out := start(t, Spec{Command: `trap 'exit 5' TERM; (echo ready; exec sleep 600) & wait`, KillDelay: time.Hour})
	out.line()
	process.Stop()
	wantExit(t, process, Exit{Code: 5})
	out.untilAllAreGone()
}

func TestStopThenKills(t *testing.T) {
	needLinux(t)
	process, out := start(t, Spec{Command: `trap '' TERM; ` + escape + `while :; do setsid sleep 600 & sleep 0.01; done`})
	out.line()
	process.Stop()
	wantExit(t, process, Exit{Code: 137, Signal: syscall.SIGKILL})
	out.untilAllAreGone()
}

func TestKilledSupervisorLeavesNothing(t *testing.T) {
	needLinux(t)
	process, out := start(t, Spec{Command: `sleep 600 & echo ready; wait`})
	out.line()
	check(t, process.process.Kill())
	if _, err := process.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("got %v, want the supervisor's death", err)
	}
	out.untilAllAreGone()
}

func TestHeldLocksLastAsLongAsTheContainer(t *testing.T) {
	held, err := os.Create(filepath.Join(t.TempDir(), "held"))
	check(t, err)
	check(t, disk.Lock(held, disk.Shared))
	process, _ := start(t, Spec{Command: "sleep 600"}, held)
	held.Close()
	probe, err := os.Open(held.Name())
	check(t, err)
	defer probe.Close()
	if free, _ := disk.TryLock(probe); free {
		t.Error("the lock was lost while the container ran")
	}
	process.Stop()
	_, _ = process.Wait()
	if free, _ := disk.TryLock(probe); !free {
		t.Error("the lock outlived the container")
	}
}

// orphan runs a container under a parent, and kills the parent's process group as a terminal would.
func orphan(t *testing.T, command string, diesWithParent bool) (statusPath string, out output) {
	t.Helper()
	out, writer := newOutput(t)
	defer writer.Close()
	statusPath = filepath.Join(t.TempDir(), "status")
	parent := exec.Command(os.Args[0], parentRole, command, statusPath, strconv.FormatBool(diesWithParent))
	parent.Stdout, parent.Stderr, parent.SysProcAttr = writer, writer, &syscall.SysProcAttr{Setpgid: true}
	check(t, parent.Start())
	out.line()
	check(t, syscall.Kill(-parent.Process.Pid, syscall.SIGKILL))
	_ = parent.Wait()
	return statusPath, out
}

func TestDiesWithParent(t *testing.T) {
	needLinux(t)
	_, out := orphan(t, escape+"sleep 600", true)
	out.untilAllAreGone()
}

func TestOutlivesParentAndRecordsItsExit(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	check(t, syscall.Mkfifo(fifo, 0o600))
	gate, err := os.OpenFile(fifo, os.O_RDWR, 0)
	check(t, err)
	defer gate.Close()
	statusPath, out := orphan(t, "echo ready; read code <'"+fifo+"'; exit $code", false)
	_, err = gate.WriteString("9\n")
	check(t, err)
	out.untilAllAreGone()
	if got, err := readStatus(statusPath); err != nil || got.exit == nil || got.exit.Code != 9 {
		t.Errorf("got %+v, %v; want exit code 9", got.exit, err)
	}
}

func TestStopOrphan(t *testing.T) {
	statusPath, out := orphan(t, "echo ready; sleep 600", false)
	check(t, StopOrphan(statusPath))
	if got, err := readStatus(statusPath); err != nil || got.exit == nil || got.exit.Signal == 0 {
		t.Errorf("got %+v, %v; want an end by signal", got.exit, err)
	}
	out.untilAllAreGone()
}
