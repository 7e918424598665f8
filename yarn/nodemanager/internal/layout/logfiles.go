package layout

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spindle/spindle/yarn"
)

// List returns the regular files in the log folders of an application's containers.
func (l *Logs) List(id yarn.ApplicationID) (files []yarn.LogFile, err error) {
	for _, dir := range l.dirs {
		dir = filepath.Join(dir, id.String())
		folders, listErr := readDirIfAny(dir)
		err = errors.Join(err, listErr)
		for _, folder := range folders {
			container, notOurs := yarn.ParseContainerID(folder.Name())
			if notOurs != nil || !folder.IsDir() || container.Attempt.Application != id {
				continue
			}
			entries, listErr := readDirIfAny(filepath.Join(dir, folder.Name()))
			err = errors.Join(err, listErr)
			for _, entry := range entries {
				if info, gone := entry.Info(); gone == nil && info.Mode().IsRegular() {
					files = append(files, yarn.LogFile{Container: container, Name: entry.Name(), Size: info.Size()})
				}
			}
		}
	}
	return files, err
}

func readDirIfAny(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Open opens a file that List would return. For anything else, such as a link
// that the container has made, the error is fs.ErrNotExist.
func (l *Logs) Open(container yarn.ContainerID, name string) (*os.File, error) {
	if name != filepath.Base(name) || !filepath.IsLocal(name) {
		return nil, fs.ErrNotExist
	}
	for _, dir := range l.dirs {
		file, err := openRegular(dir, filepath.Join(container.Attempt.Application.String(), container.String(), name))
		if !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	return nil, fs.ErrNotExist
}

func openRegular(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	seen, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !seen.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	// The container may swap the file meanwhile, even for a pipe that would block the open.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(seen, opened) {
		return nil, errors.Join(fs.ErrNotExist, err, file.Close())
	}
	return file, nil
}
