// Package scratch places an attempt's files in its application's local folders.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
)

// Hadoop's names, which either NodeManager serves.
const (
	OutputFile = "file.out"
	IndexFile  = "file.out.index"
)

// Dir is one attempt's folder. It is made with its first file.
type Dir struct {
	path   string
	spills atomic.Int64
}

// For picks among localDirs by the task's number, which spreads tasks over disks.
func For(localDirs []string, attempt string, taskIndex int) *Dir {
	return &Dir{path: attemptDir(localDirs[taskIndex%len(localDirs)], attempt)}
}

// Find returns the folder that holds a finished map's output.
func Find(localDirs []string, attempt string) (string, error) {
	for _, localDir := range localDirs {
		dir := attemptDir(localDir, attempt)
		if _, err := os.Stat(filepath.Join(dir, IndexFile)); !errors.Is(err, fs.ErrNotExist) {
			return dir, err
		}
	}
	return "", fmt.Errorf("the output of %s is not on this node", attempt)
}

func attemptDir(localDir, attempt string) string {
	return filepath.Join(localDir, "output", attempt)
}

// Path names a file in the folder.
func (d *Dir) Path(name string) string { return filepath.Join(d.path, name) }

// CreateSpill makes a file with a name of its own.
func (d *Dir) CreateSpill() (*os.File, error) {
	if err := os.MkdirAll(d.path, 0o750); err != nil {
		return nil, err
	}
	name := "spill" + strconv.FormatInt(d.spills.Add(1), 10) + ".out"
	return os.OpenFile(d.Path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
}

// Remove deletes the folder and all in it.
func (d *Dir) Remove() error { return os.RemoveAll(d.path) }
