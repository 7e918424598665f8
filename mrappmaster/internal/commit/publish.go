package commit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/vfs"
)

// replacedName is the folder, in the job's temporary one, that keeps an old
// output until the new one is in place.
const replacedName = "_replaced"

type move struct{ from, to vfs.Path }

// merge is all that a job's commit will do to the output. It is worked out
// first, so that a missing or clashing file is found while nothing has changed.
type merge struct {
	// folders are the sub-folders to make, parents first.
	folders []vfs.Path
	files   []move
	// writers holds the first task to bring each file or folder.
	writers map[vfs.Path]writer
}

type writer struct {
	task     mrid.TaskID
	isFolder bool
}

// changes is what has been done to the output so far.
type changes struct {
	setAside []move
	added    []vfs.Path
	// oldIsGone is set once removal of the old output has begun.
	oldIsGone bool
}

func (c *Committer) publish(tasks []mrid.TaskID) error {
	plan := merge{writers: map[vfs.Path]writer{}}
	for _, id := range tasks {
		if err := c.planMerge(&plan, id, c.taskDir(id), c.output); err != nil {
			return err
		}
	}
	var done changes
	err := c.setOldAside(&done)
	if err == nil {
		err = c.moveIn(plan, &done)
	}
	if err == nil {
		err = c.seal(&done)
	}
	if err != nil {
		return errors.Join(err, c.undo(done))
	}
	return nil
}

func (c *Committer) planMerge(plan *merge, id mrid.TaskID, from, to vfs.Path) error {
	entries, err := c.fsys.List(from)
	if err != nil {
		return fmt.Errorf("cannot read the output of %s: %w", id, err)
	}
	for _, entry := range entries {
		name := entry.Path.Base()
		source, target := from.Join(name), to.Join(name)
		first, taken := plan.writers[target]
		switch {
		case to == c.output && (name == temporaryName || name == successName):
			return fmt.Errorf("%s wrote %s, a name that the commit needs for itself", id, name)
		case taken && (!first.isFolder || !entry.IsDir()):
			return fmt.Errorf("%s and %s both wrote %s: give each task's files names of their own", first.task, id, target.Display())
		case !entry.IsDir():
			plan.writers[target] = writer{task: id}
			plan.files = append(plan.files, move{source, target})
			continue
		case !taken:
			plan.writers[target] = writer{task: id, isFolder: true}
			plan.folders = append(plan.folders, target)
		}
		if err := c.planMerge(plan, id, source, target); err != nil {
			return err
		}
	}
	return nil
}

// setOldAside empties the output folder. _SUCCESS goes first and durably, so
// that a half-replaced output never looks finished.
func (c *Committer) setOldAside(done *changes) error {
	entries, err := c.fsys.List(c.output)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		switch name := entry.Path.Base(); name {
		case temporaryName:
		case successName:
			names = slices.Insert(names, 0, name)
		default:
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	if !c.overwrite {
		return fmt.Errorf("%s has appeared in the output while the job ran: choose another output, or pass --overwrite", c.output.Join(names[0]).Display())
	}
	replaced := c.jobDir().Join(replacedName)
	if err := c.fsys.MkdirAll(replaced, folderMode); err != nil {
		return err
	}
	for _, name := range names {
		aside := move{c.output.Join(name), replaced.Join(name)}
		if err := c.fsys.Rename(aside.from, aside.to); err != nil {
			return err
		}
		done.setAside = append(done.setAside, aside)
		if name == successName {
			if err := c.fsys.SyncDir(c.output); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveIn puts the new files in place and makes their names durable. Attempts
// have synced their content.
func (c *Committer) moveIn(plan merge, done *changes) error {
	for _, folder := range plan.folders {
		done.added = append(done.added, folder)
		if err := c.fsys.MkdirAll(folder, folderMode); err != nil {
			return err
		}
	}
	for _, file := range plan.files {
		if err := c.fsys.Rename(file.from, file.to); err != nil {
			return err
		}
		done.added = append(done.added, file.to)
	}
	changed := append(slices.Clone(plan.folders), c.output)
	for _, folder := range c.made {
		changed = append(changed, folder.Parent())
	}
	for _, folder := range changed {
		if err := c.fsys.SyncDir(folder); err != nil {
			return err
		}
	}
	return nil
}

func (c *Committer) seal(done *changes) error {
	done.oldIsGone = len(done.setAside) > 0
	if err := c.fsys.RemoveAll(c.temporary()); err != nil {
		return err
	}
	success := c.output.Join(successName)
	done.added = append(done.added, success)
	if err := c.touch(success); err != nil {
		return err
	}
	return c.fsys.SyncDir(c.output)
}

// undo works backwards, so a new _SUCCESS goes first and an old one returns last.
func (c *Committer) undo(done changes) error {
	if done.oldIsGone {
		// The new files are complete and are all that is left, so they stay.
		return errors.Join(
			fmt.Errorf("the new files have replaced the old in %s, but are not marked as finished", c.output.Display()),
			c.fsys.RemoveAll(c.output.Join(successName)))
	}
	err := c.takeBack(done)
	if err != nil && len(done.setAside) > 0 {
		c.claimed = false // or Abort would remove the old output
		return fmt.Errorf("the old output could not be put back, and is in %s: %w", c.jobDir().Join(replacedName).Display(), err)
	}
	return err
}

func (c *Committer) takeBack(done changes) error {
	for _, path := range slices.Backward(done.added) {
		if err := c.fsys.RemoveAll(path); err != nil {
			return err
		}
	}
	for _, aside := range slices.Backward(done.setAside) {
		if err := c.fsys.Rename(aside.to, aside.from); err != nil {
			return err
		}
	}
	return nil
}
