package mrclient_test

import (
	"archive/zip"
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spindle/spindle/mrclient"
	"github.com/spindle/spindle/mrclient/mrtest"
)

// runsSideFiles runs the script that each line names. Its total order has the sampler do so too.
var runsSideFiles = mrclient.Job[string, string]{
	Name:       "side",
	Files:      []string{"scripts/one.sh#first"},
	Settings:   map[string]string{"mapreduce.job.cache.files": "scripts"},
	TotalOrder: true,
	Reduces:    2,
	Map: func(t *mrclient.Task, line string, emit func(string, string)) error {
		name, within, _ := strings.Cut(line, "/")
		path, err := t.SideFile(name)
		if err != nil {
			return err
		}
		said, err := exec.Command(filepath.Join(path, within)).Output()
		emit(line, strings.TrimSpace(string(said)))
		return err
	},
}

func TestSideFilesWithNoCluster(t *testing.T) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	member, _ := archive.Create("bin/two.sh")
	_, _ = member.Write([]byte("#!/bin/sh\necho 2\n"))
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"scripts/one.sh": "#!/bin/sh\necho 1\n", "tools.zip": zipped.String(), "in": "first\nscripts/one.sh\ntools/bin/two.sh\n"}
	got := mrtest.Case{Files: files, Args: []string{"--archive", "tools.zip#tools", "in", "out"}}.Run(t, runsSideFiles).Lines
	if want := []string{"first\t1", "scripts/one.sh\t1", "tools/bin/two.sh\t2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	_, err := mrtest.Case{Files: files, Args: []string{"--file", "tools.zip", "in", "out"}}.Try(t, runsSideFiles)
	if want := `no side file named "tools"; the job has ["tools.zip" "scripts" "first"]`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
