package launch

import (
	"encoding/json"
	"errors"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
)

// Restage replaces the files that Master staged, and checks them as it did.
func Restage(fsys vfs.FS, spec task.Spec, c *conf.Conf) error {
	if err := errors.Join(fsys.RemoveAll(spec.Staging.Join(SpecFile)), fsys.RemoveAll(spec.Staging.Join(confFile))); err != nil {
		return err
	}
	_, err := Master(fsys, spec, c)
	return err
}

// ReadStaged reads the spec in a job's staging folder.
func ReadStaged(fsys vfs.FS, staging vfs.Path) (task.Spec, error) {
	text, err := vfs.ReadFile(fsys, staging.Join(SpecFile))
	if err != nil {
		return task.Spec{}, err
	}
	var stored storedSpec
	err = json.Unmarshal(text, &stored)
	return stored.Spec, err
}
