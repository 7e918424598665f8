//go:build hadoop

package hadoop_test

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spindle/spindle/integration/hadoop"
)

// localJob returns the job's part files.
func localJob(t *testing.T, job hadoop.Job, text string) (first, second string) {
	t.Helper()
	input, output := filepath.Join(t.TempDir(), "in put"), filepath.Join(t.TempDir(), "out")
	must(t, os.WriteFile(input, []byte(text), 0o644))
	hadoop.Output(t, hadoop.LocalJob(t, job, input, output))
	read := func(name string) string {
		part, err := os.ReadFile(filepath.Join(output, name))
		must(t, err)
		return string(part)
	}
	return read("part-r-00000"), read("part-r-00001")
}

func TestLocalWordCount(t *testing.T) {
	first, second := localJob(t, hadoop.WordCount, "b a\nb\n")
	if first != "a\t1\n" || second != "b\t2\n" {
		t.Errorf("got parts %q and %q", first, second)
	}
}

func TestLocalSortOrdersAcrossParts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := make([]string, 500)
	for i := range lines {
		lines[i] = fmt.Sprintf("%02d\t%d\n", random.IntN(50), random.IntN(5))
	}
	first, second := localJob(t, hadoop.Sort, strings.Join(lines, ""))
	slices.Sort(lines)
	if first == "" || second == "" || first+second != strings.Join(lines, "") {
		t.Errorf("got parts %q and %q, want both to hold a share of the sorted lines", first, second)
	}
}

// The test runs itself again as the victim. The JVM inherits the victim's
// standard output, so the pipe ends only when both are gone.
func TestJVMDiesWithItsTestProcess(t *testing.T) {
	const victimVariable = "SPINDLE_TEST_VICTIM"
	if os.Getenv(victimVariable) != "" {
		daemons := hadoop.Java(t, "spindle.harness.Hdfs", t.TempDir())
		daemons.Stdout = os.Stdout
		must(t, daemons.Run())
		return
	}
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimVariable+"=1", "TMPDIR="+t.TempDir())
	stdout, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	defer func() { _ = victim.Wait() }()
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); !strings.HasPrefix(line, "ready") {
		t.Errorf("the JVM did not start: %q", line)
	}
	must(t, victim.Process.Kill())
	_, err = io.ReadAll(stdout)
	must(t, err)
}
