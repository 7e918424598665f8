// Package pipe runs a program as a filter of lines. Lines move in blocks, and
// every callback runs in the goroutine that writes, so none needs a lock.
package pipe

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

const (
	blockSize = 128 << 10
	// pipeSize is large enough to make switches between processes rare. More
	// would leave the cache, and hide a slow program's progress for longer.
	pipeSize = 256 << 10
)

// Config is a program and what becomes of its output.
type Config struct {
	Path string
	// Args start with the program's name.
	Args []string
	Dir  string
	Env  []string
	// MaxLine is the length of the longest line of standard output.
	MaxLine int
	// Stdout and Stderr take whole lines, for Lines to cut. The block is only lent.
	Stdout, Stderr func(block []byte) error
	// Fed is called when the program has made room for more input.
	Fed func()
}

// Process is a running program. Close must be called.
type Process struct {
	ctx     context.Context
	config  Config
	command *exec.Cmd
	// filling is being written to, while spare may be on its way to the program.
	filling, spare []byte
	input          chan []byte
	stdout, stderr *blockReader
	// deaf is closed when the program takes no more input, and exited when exitErr is set.
	deaf, exited chan struct{}
	exitErr      error
	// err is the first failure on this side of the pipes.
	err error

	ends    []*os.File
	closed  chan struct{}
	running sync.WaitGroup
}

// Start starts a program in a process group of its own.
func Start(ctx context.Context, config Config) (*Process, error) {
	var ours, theirs [3]*os.File
	defer func() { closeAll(theirs[:]) }()
	for fd := range ours {
		var err error
		if ours[fd], theirs[fd], err = os.Pipe(); err != nil {
			closeAll(ours[:])
			return nil, err
		}
	}
	ours[0], theirs[0] = theirs[0], ours[0]
	enlarge(ours[0])
	enlarge(ours[1])
	command := &exec.Cmd{
		Path: config.Path, Args: config.Args, Dir: config.Dir, Env: config.Env,
		Stdin: theirs[0], Stdout: theirs[1], Stderr: theirs[2], SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err := command.Start(); err != nil {
		closeAll(ours[:])
		return nil, err
	}
	p := &Process{
		ctx: ctx, config: config, command: command, ends: ours[:],
		stdout: newBlockReader(ours[1]), stderr: newBlockReader(ours[2]),
		input: make(chan []byte), deaf: make(chan struct{}), exited: make(chan struct{}), closed: make(chan struct{}),
	}
	p.running.Go(func() { p.feed(ours[0]) })
	p.running.Go(func() { p.stdout.run(config.MaxLine, false, p.closed) })
	p.running.Go(func() { p.stderr.run(blockSize, true, p.closed) })
	p.running.Go(func() {
		p.exitErr = command.Wait()
		close(p.exited)
	})
	return p, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // a pipe holds nothing to lose, and nil is allowed
	}
}

// feed writes blocks until a nil one comes.
func (p *Process) feed(stdin *os.File) {
	defer close(p.deaf)
	defer stdin.Close()
	for {
		select {
		case block := <-p.input:
			// A broken pipe is the program's choice: its exit status tells the rest.
			if _, err := stdin.Write(block); err != nil || block == nil {
				return
			}
		case <-p.closed:
			return
		}
	}
}

// Add appends to the current line of input.
func (p *Process) Add(text []byte) { p.filling = append(p.filling, text...) }

// EndLine ends a line of input. If it returns false, more would be in vain: call Finish.
func (p *Process) EndLine() bool {
	p.filling = append(p.filling, '\n')
	return len(p.filling) < blockSize || p.flush()
}

func (p *Process) flush() bool {
	// The feeder takes a block only when it has done with the other.
	taken := p.hand(p.filling)
	if taken {
		p.filling, p.spare = p.spare, p.filling
	}
	p.filling = p.filling[:0]
	return taken
}

// hand gives the feeder a block, and meanwhile takes the program's output, lest each wait for the other.
func (p *Process) hand(block []byte) (taken bool) {
	for p.err == nil {
		select {
		case p.input <- block:
			p.config.Fed()
			return true
		case lines, ok := <-p.stdout.next():
			p.err = p.stdout.deliver(lines, ok, p.config.Stdout)
		case lines, ok := <-p.stderr.next():
			p.err = p.stderr.deliver(lines, ok, p.config.Stderr)
		case <-p.deaf:
			return false
		case <-p.exited:
			return false
		case <-p.ctx.Done():
			p.err = context.Cause(p.ctx)
		}
	}
	return false
}

// Finish ends the input, takes the rest of the output, and waits for the
// program. An exit status other than 0 is an *exec.ExitError.
func (p *Process) Finish() error {
	if len(p.filling) == 0 || p.flush() {
		p.hand(nil)
	}
	for exited := p.exited; p.err == nil && (exited != nil || !p.stdout.ended || !p.stderr.ended); {
		select {
		case lines, ok := <-p.stdout.next():
			p.err = p.stdout.deliver(lines, ok, p.config.Stdout)
		case lines, ok := <-p.stderr.next():
			p.err = p.stderr.deliver(lines, ok, p.config.Stderr)
		case <-exited:
			exited = nil
			p.stdout.windDown()
			p.stderr.windDown()
		case <-p.ctx.Done():
			p.err = context.Cause(p.ctx)
		}
	}
	if p.err != nil {
		return p.err
	}
	return p.exitErr
}

// LeftChildren reports, after Finish has succeeded, whether it stopped waiting
// for children of the program that could still have written output.
func (p *Process) LeftChildren() bool { return p.stdout.abandoned }

// Close kills what is left of the program and its children.
func (p *Process) Close() {
	_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL) // there may be none
	_ = p.command.Process.Kill()                              // it may have left its group
	close(p.closed)
	closeAll(p.ends)
	p.running.Wait()
}
