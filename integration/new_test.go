package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// goIn runs the go command with no network, which must succeed.
func (s *sandbox) goIn(dir string, args ...string) string {
	s.tb.Helper()
	command := exec.Command("go", args...)
	command.Dir = s.path(dir)
	command.Env = append(command.Environ(), "GOPROXY=off", "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0", "SPINDLE_HOME="+string(s.home), "HADOOP_CONF_DIR=")
	output, err := command.CombinedOutput()
	if err != nil {
		s.tb.Fatalf("go %q: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestANewJobTestsAndRuns(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("in/verse", verse)
	s.run("new", "My Job").says("cd 'My Job'", "go test")
	s.start("new", "My Job").exits(2).says("is not empty")
	s.start("new", "in/verse").exits(2).says("not a directory")

	if output := s.goIn("My Job", "test", "-v"); !strings.Contains(output, "--- PASS: TestJob") {
		t.Errorf("no test passed:\n%s", output)
	}
	s.goIn("My Job", "run", ".", "../in", "../by-go")
	s.run("run", "My Job", "in", "by-folder")
	if err := os.Rename(s.path("My Job/main.go"), s.path("loose.go")); err != nil {
		t.Fatal(err)
	}
	s.run("run", "loose.go", "in", "by-file")
	for _, output := range []string{"by-go", "by-folder", "by-file"} {
		s.wantOutput(output, verseCounts)
	}
}

func TestNewFindsTheSource(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join("..", name))
		if err != nil {
			t.Fatal(err)
		}
		s.write("release/share/spindle/sdk/"+name, string(content))
	}
	packaged, err := filepath.EvalSymlinks(s.path("release/share/spindle/sdk"))
	if err != nil {
		t.Fatal(err)
	}
	s.run("new", "named", "--sdk", packaged)
	s.start("new", "wrong", "--sdk", "named").exits(2).says("is not Spindle's source")

	// An installed package is often reached through a link.
	install := exec.Command("sh", "-c", `mkdir release/bin && cp "$0" release/bin && ln -s release/bin/spindle link && ./link new found`, spindleBinary(t))
	install.Dir = s.dir
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, dir := range []string{"named", "found"} {
		if got := s.goIn(dir, "list", "-m", "-f", "{{.Dir}}", "github.com/spindle/spindle"); got != packaged+"\n" {
			t.Errorf("%s uses %s", dir, got)
		}
	}
}

func TestASharedLibraryIsRefused(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("job.so", "\x7fELF")
	s.start("run", "job.so", "in", "out").exits(2).says("job.so is a shared library", "mrclient.Main", "spindle new DIR")
}
