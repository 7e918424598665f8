package integration

import (
	"os/exec"
	"testing"

	"github.com/spindle/spindle/internal/conf"
)

func TestSideFilesReachEveryTask(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("in/names", "side a, b.txt\nside renamed\nside folder/deep/c\nside packed/deep/c\n")
	s.write("a, b.txt", "file")
	s.write("kept/b", "first")
	s.write("folder/deep/c", "nested")
	if output, err := exec.Command("tar", "-czf", s.path("folder.tgz"), "-C", s.path("folder"), ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	sides := append(defines(conf.CacheFiles.Name()+"=kept/b#renamed"), "--file", "a, b.txt", "--file=folder", "--archive", "folder.tgz#packed", "--overwrite")

	if !s.run(runArgs(scriptedJob(t), "out", sides)...).result().Uber {
		t.Error("the job was not uber")
	}
	s.wantOutput("out", "file\t1\nfirst\t1\nnested\t2\n")

	// Of a second run's files, only the one that changed is staged again.
	s.write("kept/b", "later")
	s.run(runArgs(scriptedJob(t), "out", sides, notUber)...)
	s.wantOutput("out", "file\t1\nlater\t1\nnested\t2\n")
	if staged := s.list(s.home.Join("staging", conf.UserName(), ".staging", "side-files-v1")); len(staged) != 5 {
		t.Errorf("staged: %q", staged)
	}

	s.start(runArgs(scriptedJob(t), "kept", sides)...).exits(2).says("holds the side file")
	s.start(runArgs(scriptedJob(t), "other", []string{"--file", "missing"})...).exits(2).says("missing does not exist")
	s.wantTidyHome()
}
