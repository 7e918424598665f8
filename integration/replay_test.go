package integration

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/conf"
)

var replayAdvice = regexp.MustCompile(`Replay +spindle job replay (attempt_\w+)`)

// failedMap waits for a job to fail, and returns the attempt that it advises to replay.
func (c *command) failedMap() string {
	c.tb.Helper()
	found := replayAdvice.FindStringSubmatch(c.exits(1).stderr.String())
	if found == nil {
		c.tb.Fatalf("no replay is advised:\n%s", &c.stderr)
	}
	return found[1]
}

func TestAFailedMapIsReplayedAsItRan(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("in/a", "a good line\nand another\ntell\n")
	s.write("told", "by file")
	settings := defines("test.told=by key", "mapreduce.map.env=TOLD=by variable", "mapreduce.map.maxattempts=2", "mapreduce.input.fileinputformat.split.maxsize=15")
	attempt := s.start(runArgs(scriptedJob(t), "out", settings, []string{"--file", "told"})...).failedMap()
	told := `told "by file", "by key" and "by variable"`

	// Later jobs would evict its executable and its side file.
	s.write("told", "changed")
	keepOne := defines(conf.StagedExecutables.Name()+"=1", conf.StagedSideFiles.Name()+"=1")
	s.run(runArgs("wordcount", "other", keepOne, []string{"--file", "told"})...)
	replay := s.start("job", "replay", attempt).exits(1).says(told, "14 bytes from offset 15 of "+s.path("in/a"), "at offset 24")
	if strings.Contains(replay.stderr.String(), "Warning") || s.list(s.home.Join("replays")) != nil {
		t.Errorf("it left %q and said:\n%s", s.list(s.home.Join("replays")), &replay.stderr)
	}

	plain := s.run("job", "replay", attempt, "--prepare").says("dlv exec ", "gdb --args ").stdout.String()
	for range 2 {
		if output, err := exec.Command("sh", "-c", plain).CombinedOutput(); err == nil || !strings.Contains(string(output), told) {
			t.Errorf("%s: %v\n%s", plain, err, output)
		}
	}

	s.start("job", "replay", strings.TrimSuffix(attempt, "1")+"7").exits(2).says("not among", attempt)
	s.start("job", "replay", strings.Replace(attempt, "_m_", "_r_", 1)).exits(2).says("only a map")
	s.start("job", "replay", attempt, "--with", spindleBinary(t)).exits(1).says(`no job named "scripted"`)
	if err := os.RemoveAll(s.home.Join("staging", conf.UserName(), ".staging", "executables-v1")); err != nil {
		t.Fatal(err)
	}
	s.start("job", "replay", attempt).exits(2).says("executable is gone", "--with")
	s.start("job", "replay", attempt, "--with", scriptedJob(t)).exits(1).says(told)
}

func TestAReplayNoticesItsInputAndSparesTheOutput(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("in/a", "fine\npanic\n")
	s.write("out/old", "precious")
	flags := append(defines(conf.ReplayKeptJobs.Name()+"=1"), "--reduces", "0", "--overwrite")
	forgotten := s.start(runArgs(scriptedJob(t), "out", flags)...).failedMap()
	attempt := s.start(runArgs(scriptedJob(t), "out", flags)...).failedMap()
	s.start("job", "replay", forgotten).exits(2).says("nothing of job_", conf.ReplayKeptJobs.Name())
	s.start("job", "replay", attempt).exits(1).says("panic: the line asked for it", "scripted/main.go")

	s.write("in/a", "fine\nfixed\n")
	s.run("job", "replay", attempt).says("in/a has changed", "Records read: 2, emitted: 2")
	if names := s.list(s.path("out")); len(names) != 1 || names[0] != "old" {
		t.Errorf("the output holds %q", names)
	}
	if err := os.Remove(s.path("in/a")); err != nil {
		t.Fatal(err)
	}
	s.start("job", "replay", attempt).exits(2).says("in/a is gone")
}

func TestAScriptIsReplayed(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("in/a", "line\n")
	s.write("map.sh", "#!/bin/sh\necho \"boom $WHO $(cat)\" >&2\nexit 3\n")
	attempt := s.start("streaming", "-files", "map.sh", "-cmdenv", "WHO=me", "-input", "in", "-output", "out", "-mapper", "map.sh").failedMap()
	s.write("map.sh", "#!/bin/sh\n")
	s.start("job", "replay", attempt).exits(1).says("boom me line")
}
