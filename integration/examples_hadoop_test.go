//go:build hadoop

package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spindle/spindle/integration/hadoop"
)

// Each command is given, word for word, to Hadoop's examples and to Spindle's.
func TestExamplesAnswerAsHadoopsDo(t *testing.T) {
	commands := []string{
		"teragen -Dmapreduce.job.maps=7 100k rows",
		"terasort -Dmapreduce.job.reduces=3 rows sorted",
		"teravalidate sorted report",
		"pi 3 7",
		"pi 7 1234567",
		`grep text matches [a-c]+\d?`,
		`grep text groups (\w)-(\w*) 2`,
		"secondarysort -Dmapreduce.job.reduces=3 pairs grouped",
	}
	random := rand.New(rand.NewPCG(1, 2))
	var text, pairs strings.Builder
	for range 5000 {
		text.WriteString([]string{"a", "b", "c", "1", "2", "-", " ", "\t", "é", "\n"}[random.IntN(10)])
		fmt.Fprintln(&pairs, int32(random.IntN(41)-20)*100_000_007, random.IntN(200)-100)
	}
	ours, theirs := newSandbox(t), &sandbox{tb: t, dir: t.TempDir()}
	for _, s := range []*sandbox{ours, theirs} {
		s.write("text/a", text.String())
		s.write("pairs/a", pairs.String())
	}

	java := hadoop.Java(t, "spindle.harness.Examples", commands...)
	java.Dir = theirs.dir
	theirPrint := string(hadoop.Output(t, java))
	var ourPrint string
	for _, command := range commands {
		ourPrint += ours.run(append([]string{"run"}, strings.Fields(command)...)...).stdout.String()
	}

	estimates := func(printed string) []string {
		return slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool { return !strings.HasPrefix(line, "Estimated") })
	}
	if got, want := estimates(ourPrint), estimates(theirPrint); len(want) != 2 || !slices.Equal(got, want) {
		t.Errorf("pi printed %q, and Hadoop's %q", got, want)
	}
	for _, output := range []string{"report", "grouped"} {
		if got, want := examplePartFiles(t, ours, output), examplePartFiles(t, theirs, output); !slices.Equal(got, want) {
			t.Errorf("the part files in %s start %.100q, and Hadoop's %.100q", output, got, want)
		}
	}
	// Parts end at other rows: Hadoop's local runner gives teragen one map, and terasort takes its own sample.
	for _, output := range []string{"rows", "sorted"} {
		if strings.Join(examplePartFiles(t, ours, output), "") != strings.Join(examplePartFiles(t, theirs, output), "") {
			t.Errorf("the rows in %s differ from Hadoop's", output)
		}
	}
	for _, output := range []string{"matches", "groups"} {
		got, want := examplePartFiles(t, ours, output), examplePartFiles(t, theirs, output)
		if len(got) != 1 || got[0] != sortTies(want[0]) {
			t.Errorf("%s holds %q, and Hadoop's %q", output, got, want)
		}
	}
}

// examplePartFiles returns the contents of an output's part files, which must not all be empty.
func examplePartFiles(t *testing.T, s *sandbox, output string) (parts []string) {
	t.Helper()
	for _, name := range s.list(s.path(output)) {
		if strings.HasPrefix(name, "part-") {
			part, err := os.ReadFile(filepath.Join(s.path(output), name))
			if err != nil {
				t.Fatal(err)
			}
			parts = append(parts, string(part))
		}
	}
	if strings.Join(parts, "") == "" {
		t.Fatalf("%s holds nothing", s.path(output))
	}
	return parts
}

// sortTies orders neighbouring lines of equal count, which Hadoop's grep leaves in any order.
func sortTies(output string) string {
	lines := slices.Collect(strings.Lines(output))
	for start, end := 0, 0; start < len(lines); start = end {
		count, _, _ := strings.Cut(lines[start], "\t")
		for end < len(lines) && strings.HasPrefix(lines[end], count+"\t") {
			end++
		}
		slices.Sort(lines[start:end])
	}
	return strings.Join(lines, "")
}
