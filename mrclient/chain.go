package mrclient

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"

	"github.com/spindle/spindle/internal/cliflags"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/staging"
	"github.com/spindle/spindle/internal/vfs"
)

// Chain runs jobs in turn, each on the output of the one before, and returns
// the last one's result. An output that is in the way is refused at the start.
// The bad records of the Nth job before the last are kept in the output's _bad/job-N.
//
// A configured record delimiter or key/value separator is that of the chain's
// input, and an output separator that of its output. Between jobs they have
// their defaults, unless a job's Settings say otherwise.
func (s *Session) Chain(inputs []string, output string, first Step, rest ...Step) (Result, error) {
	if err := s.checkChain(inputs, output, append([]Step{first}, rest...)); err != nil {
		return Result{}, cliflags.WrongCall(err)
	}
	job, c := first, s.runner.Conf().Clone()
	var betweens []string
	for _, next := range rest {
		between, err := s.TempPath()
		if err != nil {
			return Result{}, err
		}
		earlier := c.Clone()
		earlier.Unset(conf.OutputSeparator.Name(), conf.OutputKeyClass.Name(), conf.OutputValueClass.Name())
		if result, err := s.run(earlier, job, inputs, between); err != nil {
			return result, err
		}
		c.Unset(conf.RecordDelimiter.Name(), conf.KeyValueSeparator.Name())
		job, inputs = next, []string{between}
		betweens = append(betweens, between)
	}
	result, err := s.run(c, job, inputs, output)
	for i := 0; i < len(betweens) && err == nil && output != ""; i++ {
		if err = s.keepBadRecords(i+1, betweens[i], output); err != nil {
			err = fmt.Errorf("the output is complete, but the bad records of job %d could not be put in it: %w", i+1, err)
		}
	}
	return result, err
}

// checkChain finds what it can before the first job has taken its time.
func (s *Session) checkChain(inputs []string, output string, steps []Step) error {
	for i, step := range steps {
		job, request, err := buildStep(s.jobs, step)
		if err != nil {
			return err
		}
		if i < len(steps)-1 && job.hasNamedOutputs() {
			return fmt.Errorf("%s has named outputs, which the next job of the chain would read as its input: "+
				"run it with Session.Run, and give the next job its part files", request.Job)
		}
	}
	if output == "" { // the last job has none
		return nil
	}
	whole, err := s.request(steps[0], inputs, output)
	if err != nil {
		return err
	}
	return s.runner.CheckOutput(whole)
}

func (c *code[K, V]) hasNamedOutputs() bool { return len(c.NamedOutputs) > 0 }

// keepBadRecords saves what a chain's job skipped from going with its temporary output.
func (s *Session) keepBadRecords(number int, between, output string) error {
	fsys := s.runner.FS()
	dirs, err := resolveAll(s.runner.Conf(), []string{between, output})
	if err != nil {
		return err
	}
	files, err := fsys.List(dirs[0].Join(record.BadFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	kept := dirs[1].Join(record.BadFolder, fmt.Sprint("job-", number))
	for _, file := range files {
		if err := copyFile(fsys, file, kept.Join(file.Path.Base())); err != nil {
			return err
		}
	}
	s.Printf("The bad records of job %d are now in %s\n", number, kept.Display())
	return nil
}

func copyFile(fsys vfs.FS, from vfs.Info, to vfs.Path) error {
	source, err := fsys.Open(from.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := fsys.Create(to, from.Mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// TempPath names a new output for a job. It lies beside the staging folder,
// where every node reaches it, and is removed when the program ends.
func (s *Session) TempPath() (string, error) {
	if s.tempDir.IsZero() {
		jobs, err := staging.Jobs(s.runner.Conf())
		if err != nil {
			return "", err
		}
		s.tempDir = jobs.Parent().Join("between-jobs-" + rand.Text())
	}
	s.temporaries++
	return s.tempDir.Join(strconv.Itoa(s.temporaries)).String(), nil
}

func (s *Session) removeTemporaries() error {
	if s.tempDir.IsZero() {
		return nil
	}
	if err := s.runner.FS().RemoveAll(s.tempDir); err != nil {
		return fmt.Errorf("the temporary folder %s remains: %w", s.tempDir.Display(), err)
	}
	return nil
}

// ReadLines returns the lines of a job's output, or of any file, folder or
// glob. It holds them all in memory, so it is for small results.
func (s *Session) ReadLines(path string) ([]string, error) {
	fsys, c := s.runner.FS(), s.runner.Conf().Clone()
	conf.RecordDelimiter.Set(c, "") // which is about a job's input
	patterns, err := resolveAll(c, []string{path})
	if err != nil {
		return nil, err
	}
	files, err := record.List(fsys, c, patterns)
	if err != nil {
		return nil, err
	}
	var all []string
	for _, file := range files {
		lines, err := record.OpenLines(fsys, c, record.Range{File: file.Path, Length: file.Size})
		if err != nil {
			return nil, err
		}
		for line, ok := lines.Next(); ok; line, ok = lines.Next() {
			all = append(all, line)
		}
		if err := errors.Join(lines.Err(), lines.Close()); err != nil {
			return nil, err
		}
	}
	return all, nil
}
