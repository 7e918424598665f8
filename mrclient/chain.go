package mrclient

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"

	"github.com/spindle/spindle/internal/cliflags"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/staging"
)

// Chain runs jobs in turn, each on the output of the one before, and returns
// the last one's result. An output that is in the way is refused at the start.
func (s *Session) Chain(inputs []string, output string, first Step, rest ...Step) (Result, error) {
	if output != "" { // else the last job has none
		whole, err := s.request(first, inputs, output)
		if err == nil {
			err = s.runner.CheckOutput(whole)
		}
		if err != nil {
			return Result{}, cliflags.WrongCall(err)
		}
	}
	job := first
	for _, next := range rest {
		between, err := s.TempPath()
		if err != nil {
			return Result{}, err
		}
		if result, err := s.Run(job, inputs, between); err != nil {
			return result, err
		}
		job, inputs = next, []string{between}
	}
	return s.Run(job, inputs, output)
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
	fsys, c := s.runner.FS(), s.runner.Conf()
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
