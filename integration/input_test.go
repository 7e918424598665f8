package integration

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
)

func TestACutOffArchiveFailsTheJobWithoutRetries(t *testing.T) {
	t.Parallel()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	for i := range 20_000 {
		fmt.Fprintln(w, "line", i)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	s := newSandbox(t)
	s.write("in/log.gz", packed.String()[:packed.Len()/2])
	result := s.start(runArgs("wordcount", "out", notUber)...).exits(1).says(s.path("in/log.gz"), "the gzip data is cut off").result()
	if launched := result.Counters.Get(counters.TotalLaunchedMaps); launched != 1 || len(s.list(s.path("out"))) > 0 {
		t.Errorf("%d attempts left %q", launched, s.list(s.path("out")))
	}
}

func TestInputThatCannotBeListedIsRefusedBeforeSubmission(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("in/2025/verse", verse)
	for input, advice := range map[string]string{"missing": "does not exist", "in/*.txt": "matches nothing", "in": conf.InputRecursive.Name() + "=true"} {
		s.start("run", "wordcount", input, "out").exits(2).says(s.path(input), advice)
	}
	if names := s.list(s.dir); len(names) != 1 {
		t.Errorf("the refusals left %q", names)
	}
	s.run("run", "wordcount", "in/**/v*", "out")
	s.wantOutput("out", verseCounts)
}

func TestThousandsOfSmallFilesShareAFewMaps(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	for i := range 8000 {
		s.write(fmt.Sprint("in/", i), "word")
	}
	if result := s.run(runArgs("wordcount", "out")...).result(); result.Maps > 9 {
		t.Errorf("8,000 files took %d maps", result.Maps)
	}
	s.wantOutput("out", "word\t8000\n")
}

func TestBadRecordsAreLimitedOverAllContainers(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("in/a", "bad\nfine\n")
	s.write("in/b", "bad\nfail once\n")
	allow := func(n int) []string {
		return defines(conf.PackSmallFiles.Name()+"=false", fmt.Sprint(conf.MaxBadRecords.Name(), "=", n))
	}
	s.start(runArgs(scriptedJob(t), "none", notUber, allow(1))...).exits(1).
		says("byte 0: the line says so", "more than 1", "raise "+conf.MaxBadRecords.Name())
	if left := s.list(s.path("none")); len(left) > 0 {
		t.Errorf("the failed job left %q", left)
	}

	// The attempt that fails has skipped a record too, which must not count twice.
	s.run(runArgs(scriptedJob(t), "out", notUber, allow(2))...).says("1 failed attempt", "2 bad records, kept in "+s.path("out/_bad"))
	var kept string
	for _, name := range s.list(s.path("out/_bad")) {
		kept += readFile(t, s.path("out/_bad/"+name))
	}
	if strings.Count(kept, "\n") != 2 || strings.Count(kept, `"record":"bad"`) != 2 {
		t.Errorf("kept %s", kept)
	}
}
