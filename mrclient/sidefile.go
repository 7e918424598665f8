package mrclient

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spindle/spindle/internal/task"
)

// SideFile gives the local path of one of the job's Files, or of the folder into
// which one of its Archives was unpacked. The name is the last part of the path
// that the job was given, or what followed "#". The file is read-only.
func (t *Task) SideFile(name string) (string, error) {
	spec := t.attempt.Job.Spec
	var names []string
	for _, file := range spec.SideFiles() {
		names = append(names, file.Link)
	}
	switch {
	case slices.Contains(names, name):
		return filepath.Join(spec.Dir, name), nil
	case len(names) == 0:
		return "", task.Failure{Cause: fmt.Errorf("there is no side file named %q, since the job has none: add it to the job's Files, or give --file", name)}
	}
	return "", task.Failure{Cause: fmt.Errorf("there is no side file named %q; the job has %q", name, names)}
}
