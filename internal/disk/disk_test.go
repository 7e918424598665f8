package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

func TestFreshExecutablesRunWhileOthersFork(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for round := range 25 {
				file, err := os.OpenFile(filepath.Join(dir, fmt.Sprint(writer, "-", round)), os.O_WRONLY|os.O_CREATE, 0o555)
				if err == nil {
					_, err = file.WriteString("#!/bin/sh\n")
					err = errors.Join(err, CloseExecutable(file), exec.Command(file.Name()).Run())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
}

func TestRemoveAllOpensUpFolders(t *testing.T) {
	top := filepath.Join(t.TempDir(), "top")
	inner := filepath.Join(top, "inner")
	err := errors.Join(os.MkdirAll(filepath.Join(inner, "leaf"), 0o700), os.Chmod(inner, 0), os.Chmod(top, 0o500), RemoveAll(top))
	if _, statErr := os.Stat(top); err != nil || !errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("removal: %v; afterwards: %v", err, statErr)
	}
}
