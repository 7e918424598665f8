// Package layout knows where a node keeps its files, which is where Hadoop does:
//
//	LOCAL/usercache/USER/appcache/APP            an application's files, in every local folder
//	LOCAL/usercache/USER/appcache/APP/CONTAINER  a container's working folder, in one of them
//	LOCAL/nmPrivate/CONTAINER.status             its supervisor's status file
//	LOG/APP/CONTAINER                            its logs
package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/disk"
	"github.com/spindle/spindle/yarn"
)

const (
	userCache = "usercache"
	private   = "nmPrivate"
)

// Local is a node's local folders, which it holds for itself until Close.
type Local struct {
	dirs  []string
	locks []*os.File
}

// Claim makes and locks the folders. A node empties them, so it cannot share them.
func Claim(dirs []string) (*Local, error) {
	l := &Local{dirs: dirs}
	for _, dir := range dirs {
		if err := l.claim(dir); err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	return l, nil
}

func (l *Local) claim(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, private), 0o700); err != nil {
		return fmt.Errorf("%w; choose another folder with %s", err, conf.NMLocalDirs.Name())
	}
	lock, err := os.Open(dir)
	if err != nil {
		return err
	}
	l.locks = append(l.locks, lock)
	locked, err := disk.TryLock(lock)
	if err == nil && !locked {
		err = fmt.Errorf("another NodeManager is using %s; give each its own %s", dir, conf.NMLocalDirs.Name())
	}
	return err
}

// Close lets another node claim the folders.
func (l *Local) Close() (err error) {
	for _, lock := range l.locks {
		err = errors.Join(err, disk.Unlock(lock))
	}
	l.locks = nil
	return err
}

// Dirs lists the local folders.
func (l *Local) Dirs() []string { return l.dirs }

// ApplicationDirs lists an application's folder in each local folder.
func (l *Local) ApplicationDirs(user string, id yarn.ApplicationID) []string {
	dirs := make([]string, len(l.dirs))
	for i, dir := range l.dirs {
		dirs[i] = filepath.Join(dir, userCache, user, "appcache", id.String())
	}
	return dirs
}

// FileCache is the folder of the resources that serve one application alone.
func (l *Local) FileCache(user string, id yarn.ApplicationID) string {
	return filepath.Join(pick(l.ApplicationDirs(user, id), int64(id.Sequence)), "filecache")
}

// WorkDir is a container's working folder.
func (l *Local) WorkDir(user string, id yarn.ContainerID) string {
	return filepath.Join(pick(l.ApplicationDirs(user, id.Attempt.Application), id.Sequence), id.String())
}

// StatusFile is where a container's supervisor records itself and the exit status.
func (l *Local) StatusFile(id yarn.ContainerID) string {
	return filepath.Join(pick(l.dirs, id.Sequence), private, id.String()+".status")
}

// StatusFiles lists the status files that exist.
func (l *Local) StatusFiles() (files []string, err error) {
	for _, dir := range l.dirs {
		entries, err := os.ReadDir(filepath.Join(dir, private))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".status" {
				files = append(files, filepath.Join(dir, private, entry.Name()))
			}
		}
	}
	return files, nil
}

// RemoveApplication removes an application's folders.
func (l *Local) RemoveApplication(user string, id yarn.ApplicationID) (err error) {
	for _, dir := range l.ApplicationDirs(user, id) {
		err = errors.Join(err, disk.RemoveAll(dir))
	}
	return err
}

// RemoveAllApplications removes the folders of every user.
func (l *Local) RemoveAllApplications() (err error) {
	for _, dir := range l.dirs {
		err = errors.Join(err, disk.RemoveAll(filepath.Join(dir, userCache)))
	}
	return err
}

// pick spreads numbered things over folders.
func pick(dirs []string, number int64) string { return dirs[uint64(number)%uint64(len(dirs))] }
