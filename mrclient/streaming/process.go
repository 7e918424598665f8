package streaming

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/mrclient"
	"github.com/spindle/spindle/mrclient/streaming/internal/pipe"
)

// framing names the settings that turn records into a program's lines, and back.
type framing struct {
	input, output conf.Key[string]
	keyFields     conf.Key[int]
}

var (
	mapFraming    = framing{conf.StreamMapInputSeparator, conf.StreamMapOutputSeparator, conf.StreamMapKeyFields}
	reduceFraming = framing{conf.StreamReduceInputSeparator, conf.StreamReduceOutputSeparator, conf.StreamReduceKeyFields}
)

func attemptOf(t *mrclient.Task) *task.Attempt { return task.AttemptOf(t.Context()) }

// launcher starts one attempt's programs.
type launcher struct {
	task    *mrclient.Task
	attempt *task.Attempt
	spec    *spec
	// env is the environment, but for what tells of input.
	env   []string
	input record.Range
	// err is a combiner's failure, which stops the mapper that feeds it.
	err error
}

func newLauncher(t *mrclient.Task, s *spec) *launcher {
	a := attemptOf(t)
	return &launcher{task: t, attempt: a, spec: s, env: attemptEnvironment(a)}
}

// process is a running program, seen as records in and records out.
type process struct {
	*launcher
	command command
	pipe    *pipe.Process
	stderr  *stderr
	emit    emitFunc

	inputSeparator, outputSeparator []byte
	keyFields                       int
	trailing                        bool
}

func (l *launcher) start(command command, f framing, emit emitFunc) (*process, error) {
	c, dir := l.attempt.Job.Conf, l.attempt.Job.Spec.Dir
	p := &process{
		launcher: l, command: command, emit: emit, stderr: newStderr(l.task),
		inputSeparator: []byte(f.input.Get(c)), outputSeparator: []byte(f.output.Get(c)), keyFields: f.keyFields.Get(c), trailing: l.spec.Trailing,
	}
	program, err := locate(dir, command.Words[0])
	if err != nil {
		return nil, fmt.Errorf("%s cannot be started: %w", command, err)
	}
	config := pipe.Config{
		Path: program, Args: slices.Concat([]string{program}, command.Words[1:]), Dir: dir,
		Env:     slices.Concat(l.env, inputEnvironment(l.input), l.spec.Env),
		MaxLine: int(min(conf.MaxRecordSize.Get(c), maxLine)), Stdout: p.takeOutput, Stderr: p.stderr.take, Fed: l.attempt.Pulse.Beat,
	}
	if p.pipe, err = pipe.Start(l.task.Context(), config); errors.Is(err, syscall.ENOEXEC) {
		// Java, like a shell, takes a script that has no #! line for the shell's.
		config.Path, config.Args = "/bin/sh", slices.Insert(config.Args, 0, "sh")
		p.pipe, err = pipe.Start(l.task.Context(), config)
	}
	switch _, statErr := os.Stat(program); {
	case errors.Is(err, syscall.ENOENT) && statErr == nil:
		return nil, fmt.Errorf("%s cannot be started: the interpreter that its first line names, or its loader, is not on this node", command)
	case errors.Is(err, syscall.E2BIG):
		return nil, task.Failure{Cause: fmt.Errorf("%s cannot be started: its environment is too large; lower %s", command, conf.StreamSettingLimit.Name())}
	case err != nil:
		return nil, fmt.Errorf("%s cannot be started: %w", command, err)
	}
	return p, nil
}

// maxLine is the most that the shuffle takes.
const maxLine = 1 << 30

// locate seeks a program in the working folder, and then on the PATH.
func locate(dir, name string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	local := filepath.Join(dir, name)
	if info, err := os.Stat(local); err == nil && !info.IsDir() || strings.Contains(name, "/") {
		return local, nil
	}
	return exec.LookPath(name)
}

// write reports whether the program may read more.
func (p *process) write(key, value []byte) bool {
	if p.pipe.Add(key); p.trailing || len(value) > 0 {
		p.pipe.Add(p.inputSeparator)
	}
	return p.writeValue(value)
}

func (p *process) writeValue(value []byte) bool {
	p.pipe.Add(value)
	return p.pipe.EndLine()
}

func (p *process) takeOutput(block []byte) error {
	p.attempt.Pulse.Beat()
	for line := range pipe.Lines(block) {
		p.emit(cutKey(line, p.outputSeparator, p.keyFields))
	}
	return cmp.Or(p.err, p.attempt.EmitErr())
}

// cutKey splits a line after so many fields. A line with no more is all key.
func cutKey(line, separator []byte, fields int) (key, value []byte) {
	end := 0
	for range fields {
		length := bytes.Index(line[end:], separator)
		if length < 0 {
			return line, nil
		}
		end += length + len(separator)
	}
	return line[:end-len(separator)], line[end:]
}

func (p *process) finish() error {
	err := p.pipe.Finish()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, pipe.ErrLongLine):
		return task.Failure{Cause: fmt.Errorf("%s wrote a line longer than %d bytes: raise %s",
			p.command, conf.MaxRecordSize.Get(p.attempt.Job.Conf), conf.MaxRecordSize.Name())}
	case exited && conf.StreamExitIsFailure.Get(p.attempt.Job.Conf):
		return fmt.Errorf("%s %s%s%s", p.command, describeExit(exit), p.stderr.quote(), shellHint(p.command))
	case exited:
		p.task.Logf("%s %s", p.command, describeExit(exit))
	case err != nil:
		return err
	}
	if p.pipe.LeftChildren() {
		p.task.Logf("%s has exited without waiting for its children, which are killed", p.command)
	}
	return nil
}

func (p *process) close() { p.pipe.Close() }

func describeExit(exit *exec.ExitError) string {
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return fmt.Sprintf("was ended by signal %d (%v)", status.Signal(), status.Signal())
	}
	return fmt.Sprintf("ended with exit status %d", exit.ExitCode())
}

func shellHint(c command) string {
	for _, operator := range []string{"|", "||", "&&", ">", "<", ";"} {
		if slices.Contains(c.Words, operator) {
			return fmt.Sprintf("\n  No shell reads the command, so %s was only an argument: write sh -c '...'", operator)
		}
	}
	return ""
}
