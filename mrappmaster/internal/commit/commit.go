// Package commit makes a job's output appear whole or not at all, by Hadoop's
// first algorithm and in its folders:
//
//	OUT/_temporary/1/_temporary/ATTEMPT/   an attempt writes here
//	OUT/_temporary/1/TASK/                 the task's commit moves it here
//	OUT/                                   the job's commit moves the files here
//	OUT/_SUCCESS                           and writes this last
//
// The 1 is the MRAppMaster's attempt. Both commits run in the MRAppMaster, so a
// task process can touch nothing but its own attempt's folder.
package commit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
)

const (
	temporaryName = "_temporary"
	successName   = "_SUCCESS"

	// Markers in the staging folder, which tell a later MRAppMaster how far the
	// job's commit came.
	markerStarted = "COMMIT_STARTED"
	markerSuccess = "COMMIT_SUCCESS"
	markerFail    = "COMMIT_FAIL"

	folderMode = 0o755
	fileMode   = 0o644
)

// Committer looks after one job's output. Call Setup, then CommitTask for any
// tasks at once, then CommitJob; call Abort if the job ends in any other way
// than by a CommitJob that succeeded.
type Committer struct {
	fsys      vfs.FS
	job       mrid.JobID
	output    vfs.Path
	staging   vfs.Path
	overwrite bool
	amAttempt int

	// made lists the folders that Setup made: the output, then its parents.
	made []vfs.Path
	// claimed is set once the temporary folder is this job's to remove.
	claimed bool
}

// New returns the committer of a job. With no Spec.Output, it does nothing.
func New(fsys vfs.FS, spec task.Spec, amAttempt int) *Committer {
	return &Committer{fsys: fsys, job: spec.ID, output: spec.Output, staging: spec.Staging, overwrite: spec.Overwrite, amAttempt: amAttempt}
}

func (c *Committer) temporary() vfs.Path { return c.output.Join(temporaryName) }
func (c *Committer) jobDir() vfs.Path    { return c.temporary().Join(strconv.Itoa(c.amAttempt)) }

// claim is an empty folder that tells whose the temporary one is.
func (c *Committer) claim() vfs.Path { return c.jobDir().Join(c.job.String()) }

func (c *Committer) taskDir(id mrid.TaskID) vfs.Path { return c.jobDir().Join(id.String()) }

// WorkDir is where an attempt writes. It is zero if the job has no output.
func (c *Committer) WorkDir(id mrid.AttemptID) vfs.Path {
	if c.output.IsZero() {
		return vfs.Path{}
	}
	return c.jobDir().Join(temporaryName, id.String())
}

// Setup claims the output folder.
func (c *Committer) Setup() error {
	if c.output.IsZero() {
		return nil
	}
	var missing []vfs.Path
	dir := c.output
	info, err := c.fsys.Stat(dir)
	for errors.Is(err, fs.ErrNotExist) && dir != dir.Parent() {
		missing = append(missing, dir)
		dir = dir.Parent()
		info, err = c.fsys.Stat(dir)
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot use the output folder: %w", err)
	case len(missing) == 0 && !c.overwrite:
		return fmt.Errorf("the output %s has appeared since the job was submitted: remove it, choose another, or pass --overwrite", c.output.Display())
	case !info.IsDir():
		return fmt.Errorf("the output %s cannot be a folder, because %s is a file: remove it or choose another", c.output.Display(), dir.Display())
	}
	c.made, c.claimed = missing, true
	if err := c.fsys.MkdirAll(c.claim(), folderMode); err != nil {
		return fmt.Errorf("cannot make the output folder: %w", err)
	}
	return nil
}

// CommitTask makes an attempt's files those of its task, in place of any that
// an earlier attempt committed. Calls for one task must not overlap.
func (c *Committer) CommitTask(id mrid.AttemptID) error {
	committed := c.taskDir(id.Task)
	if err := c.fsys.RemoveAll(committed); err != nil {
		return err
	}
	return c.fsys.Rename(c.WorkDir(id), committed)
}

// CommitJob moves the files of the given tasks, which have all been committed,
// into the output. If it fails, it puts the output back as it was.
func (c *Committer) CommitJob(tasks []mrid.TaskID) error {
	if c.output.IsZero() {
		return nil
	}
	if err := c.mark(markerStarted); err != nil {
		return err
	}
	if err := c.publish(tasks); err != nil {
		return errors.Join(err, c.mark(markerFail))
	}
	// The output is complete and says so. A missing marker cannot undo that.
	_ = c.mark(markerSuccess)
	return nil
}

// Abort removes what the job wrote, and the output folder if the job made it
// and nobody else has put anything there.
func (c *Committer) Abort() error {
	if !c.claimed {
		return nil
	}
	if err := c.fsys.RemoveAll(c.temporary()); err != nil {
		return err
	}
	if len(c.made) == 0 {
		return nil
	}
	entries, err := c.fsys.List(c.output)
	if err == nil && len(entries) == 0 {
		err = c.fsys.RemoveAll(c.output)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// AbortFor is Abort on behalf of an MRAppMaster that has died. It leaves a
// commit that had begun as it is, since the old output may be in the temporary folder.
func AbortFor(fsys vfs.FS, spec task.Spec, amAttempt int) error {
	c := New(fsys, spec, amAttempt)
	if c.output.IsZero() {
		return nil
	}
	if _, err := fsys.Stat(c.claim()); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := fsys.Stat(c.staging.Join(markerStarted)); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fmt.Errorf("its commit was cut short; any old output is in %s", c.jobDir().Join(replacedName).Display()))
	}
	if c.claimed = true; !c.overwrite {
		c.made = []vfs.Path{c.output}
	}
	return c.Abort()
}

func (c *Committer) mark(name string) error { return c.touch(c.staging.Join(name)) }

func (c *Committer) touch(path vfs.Path) error {
	file, err := c.fsys.Create(path, fileMode)
	if err != nil {
		return err
	}
	return file.Close()
}
