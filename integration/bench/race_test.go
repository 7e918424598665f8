//go:build hadoop && linux

package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/spindle/spindle/internal/vfs"
)

// A contender is one way to do a work.
type contender struct {
	name string
	// peer is empty for Spindle.
	peer string
	slow bool
	// runsFactor multiplies the runs of a contender that takes only milliseconds.
	runsFactor int
	work       *work
	// command writes a folder of parts at out.
	command func(in, out string) *exec.Cmd
	// says must be in what the command prints, to show that the job ran as its row claims.
	says string
	// unsynced output is synced for the contender, within its time.
	unsynced bool
	// daemons are its own; shared ones serve its rivals too.
	daemons, shared []int
	// settle waits, outside its time, for what it leaves running.
	settle func()
}

func (c contender) runs() int {
	if c.slow {
		return *slowRuns
	}
	return *runs * max(c.runsFactor, 1)
}

// standings are the results of a race, in the order of its contenders.
type standings []result

// wall is a contender's median, or zero if it was left out.
func (s standings) wall(name string) float64 {
	for _, r := range s {
		if r.name == name {
			return r.wall()
		}
	}
	return 0
}

// speedUp is how many times as fast as theirs our contender is.
func (s standings) speedUp(ours, theirs string, must, aim float64) target {
	return target{measure: ours + ", speed against " + theirs, ratio: s.wall(theirs) / s.wall(ours), must: must, aim: aim}
}

// race runs the contenders and prints their table.
func (b bench) race(title string, contenders ...contender) standings {
	results := b.takeTurns(contenders...)
	b.printf("\n### %s\n\n%s", title, resultTable(results))
	return results
}

// takeTurns interleaves the runs, so that a change in the machine's mood touches all alike.
func (b bench) takeTurns(contenders ...contender) standings {
	contenders = slices.DeleteFunc(contenders, func(c contender) bool { return c.peer != "" && !slices.Contains(b.peers, c.peer) })
	results := make(standings, len(contenders))
	rounds := 0
	for i, c := range contenders {
		results[i].name, rounds = c.name, max(rounds, c.runs())
	}
	for round := range rounds {
		for i, c := range contenders {
			// Those with fewer runs have them spread over the rounds.
			if len(results[i].runs)*rounds <= round*c.runs() {
				results[i].runs = append(results[i].runs, b.runOnce(c))
			}
		}
	}
	return results
}

// runOnce starts from a warm input and a disk with nothing to write, and checks the output.
func (b bench) runOnce(c contender) usage {
	b.must(context.Cause(b.ctx))
	w := c.work
	command := c.command(w.in.Display(), w.out.Display())
	log, err := os.Create(filepath.Join(b.TempDir(), "log"))
	b.must(err)
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	finish := func() error { return nil }
	if c.unsynced {
		finish = func() error { return syncFolder(w.out.Name) }
	}
	unix.Sync()
	b.withFiles(w.fsys, w.in, func(files []io.Reader) {
		_, err := io.Copy(io.Discard, io.MultiReader(files...))
		b.must(err)
	})

	used, err := measure(command, finish, c.daemons, c.shared)
	said := b.readFile(log.Name())
	if err == nil && !strings.Contains(said, c.says) {
		err = fmt.Errorf("it did not say %s", c.says)
	}
	if err != nil {
		b.Fatalf("%s: %v\n%s", c.name, err, said[max(0, len(said)-8<<10):])
	}
	if c.settle != nil {
		c.settle()
	}
	b.withFiles(w.fsys, w.out, func(parts []io.Reader) {
		if err := w.job.check(w.want, parts); err != nil {
			b.Fatalf("%s gave a wrong answer: %v", c.name, err)
		}
	})
	b.must(w.fsys.RemoveAll(w.out))
	if testing.Verbose() {
		fmt.Printf("%s: %s\n", c.name, duration(used.wall))
	}
	return used
}

// withFiles opens a file, or those of a folder that Hadoop would not hide, by name.
func (b bench) withFiles(fsys vfs.FS, path vfs.Path, use func([]io.Reader)) {
	info, err := fsys.Stat(path)
	b.must(err)
	entries := []vfs.Info{info}
	if info.IsDir() {
		entries, err = fsys.List(path)
		b.must(err)
	}
	var files []io.Reader
	for _, entry := range entries {
		if name := entry.Path.Base(); info.IsDir() && (strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")) {
			continue
		}
		file, err := fsys.Open(entry.Path)
		b.must(err)
		defer file.Close()
		files = append(files, file)
	}
	use(files)
}

// syncFolder makes a peer's output as durable as Spindle makes its own.
func syncFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, syncFile(filepath.Join(dir, entry.Name())))
	}
	return errors.Join(err, syncFile(dir))
}

func syncFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
