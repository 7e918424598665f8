package vfs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
	"github.com/spindle/spindle/internal/vfs/vfstest"
)

func TestLocalContract(t *testing.T) {
	vfstest.Contract(t, vfs.New(conf.New()), vfs.LocalPath(t.TempDir()))
}

func TestListFollowsLinksAndSurvivesBrokenOnes(t *testing.T) {
	dir := t.TempDir()
	for name, target := range map[string]string{"broken": "nowhere", "folder": t.TempDir()} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	entries, err := vfs.New(conf.New()).List(vfs.LocalPath(dir))
	if err != nil || len(entries) != 2 || entries[0].Mode.Type() != fs.ModeSymlink || !entries[1].IsDir() {
		t.Errorf("got %+v, %v; want a link and then a folder", entries, err)
	}
}

func TestRenameStaysOnOneFileSystem(t *testing.T) {
	remote := vfs.Path{Scheme: vfs.HDFS, Authority: "127.0.0.1:0", Name: "/x"}
	err := vfs.New(conf.New()).Rename(vfs.LocalPath(t.TempDir()), remote)
	if err == nil || !strings.Contains(err.Error(), "different file systems") {
		t.Errorf("got %v, want a refusal", err)
	}
}
