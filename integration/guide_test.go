package integration

import (
	"context"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// In the guide, a console block is commands and what they print, if that is
// shown. Any other block is a file, which its first line names.
func TestTheGuideToWritingJobs(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile("../docs/writing-jobs.md")
	if err != nil {
		t.Fatal(err)
	}
	s, outputs := newSandbox(t), 0
	for _, block := range fencedBlock.FindAllStringSubmatch(string(guide), -1) {
		language, text := block[1], block[2]
		if language != "console" {
			comment, content, _ := strings.Cut(text, "\n")
			name := strings.TrimLeft(comment, "#/ ")
			if formatted, _ := format.Source([]byte(content)); language == "go" && string(formatted) != content {
				t.Errorf("%s is not as gofmt leaves it", name)
			}
			s.write(name, content)
			continue
		}
		for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
			line, want, _ := strings.Cut(strings.TrimSuffix(step, "\n"), "\n")
			if dir, found := strings.CutPrefix(line, "cd "); found {
				s.dir = s.path(dir)
			} else if got := s.shell(line); want != "" {
				if outputs++; got != want+"\n" {
					t.Fatalf("%s printed\n%s\nand the guide shows\n%s", line, got, want)
				}
			}
		}
	}
	if outputs == 0 {
		t.Error("the guide shows no output to compare")
	}
}

// shell runs a line that must succeed, and returns its standard output.
func (s *sandbox) shell(line string) string {
	s.tb.Helper()
	ctx, cancel := context.WithTimeout(s.tb.Context(), 3*hangLimit)
	defer cancel()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, "sh", "-c", line)
	command.Dir, command.Stdout, command.Stderr = s.dir, &stdout, &stderr
	command.Env = append(command.Environ(), "SPINDLE_HOME="+string(s.home), "HADOOP_CONF_DIR=", "CGO_ENABLED=0",
		"PATH="+filepath.Dir(spindleBinary(s.tb))+string(os.PathListSeparator)+os.Getenv("PATH"))
	if err := command.Run(); err != nil {
		s.tb.Fatalf("%s: %v\n%s%s", line, err, &stdout, &stderr)
	}
	return stdout.String()
}
