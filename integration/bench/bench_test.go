//go:build hadoop && linux

package bench

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/spindle/spindle/integration/hadoop"
)

var (
	rowsFlag   = flag.String("rows", "all", "the rows to run, between commas")
	peersFlag  = flag.String("peers", "all", "the peers to run, between commas, or none")
	shapesFlag = flag.String("shapes", "all", "the shapes to run in the row of that name, between commas")
	runs       = flag.Int("runs", 5, "runs of each quick contender")
	slowRuns   = flag.Int("slow-runs", 2, "runs of each slow contender")
	scale      = flag.Float64("scale", 1, "multiplies the size of generated inputs; the targets hold for 1")
	dataDir    = flag.String("data", "", "the folder that keeps generated inputs (default: spindle-bench in the user's cache folder)")
	textFile   = flag.String("text", "", "a file of words between single spaces, to count instead of the generated one")
	linesFile  = flag.String("lines", "", "a file of lines with no tab or |, to sort instead of the generated one")
	realText   = flag.String("real-text", "/usr/share/doc/linux-doc-6.1/Documentation", "a folder of text files, gzipped or not")
	duckDB     = flag.String("duckdb", "duckdb", "DuckDB's command")
	prebuilt   = flag.String("spindle", "", "a spindle to measure instead of building this checkout's")
	reportFile = flag.String("report", "", "a file that gets the report too")
)

// The peers, as -peers names them.
const (
	peerYARN      = "yarn"
	peerLocal     = "local"
	peerStreaming = "streaming"
	peerSpark     = "spark"
	peerDuckDB    = "duckdb"
	peerSort      = "sort"
)

var allPeers = []string{peerYARN, peerLocal, peerStreaming, peerSpark, peerDuckDB, peerSort}

// A row is one kind of work.
type row struct {
	name  string
	peers []string
	run   func(bench)
	// onDaemons rows share one start of the clusters.
	onDaemons bool
}

var allRows = []row{
	{"wordcount", []string{peerLocal, peerSpark, peerDuckDB}, bench.wordCount, false},
	{"sort", []string{peerLocal, peerSpark, peerDuckDB, peerSort}, bench.sort, false},
	{"three-words", []string{peerLocal}, bench.threeWords, false},
	{"streaming", []string{peerStreaming}, bench.streaming, false},
	{"big-sort", nil, bench.bigSort, false},
	{"shapes", []string{peerDuckDB}, bench.shapes, false},
	{"idle", []string{peerYARN}, bench.idle, true},
	{"three-words-daemons", []string{peerYARN}, bench.threeWordsOnDaemons, true},
	{"tiny-maps", []string{peerYARN}, bench.tinyMaps, true},
	{"terasort", []string{peerYARN}, bench.teraSort, true},
}

// A session is what all rows share.
type session struct {
	// ctx ends at Ctrl-C, which must still stop the daemons and remove the outputs.
	ctx     context.Context
	peers   []string
	spindle string
	report  strings.Builder
	targets []target
	// clusters is set for the rows on daemons.
	clusters *clusters
}

// A bench runs one row. If the row fails, the others still run.
type bench struct {
	*testing.B
	*session
}

func BenchmarkSideBySide(tb *testing.B) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, unix.SIGTERM)
	tb.Cleanup(stop)
	b := bench{tb, &session{ctx: ctx}}
	if *runs < 1 || *slowRuns < 1 || *scale <= 0 {
		b.Fatal("RUNS, SLOW_RUNS and SCALE must be above 0")
	}
	rows := choose(b, "ROWS", *rowsFlag, allRows, func(r row) string { return r.name })
	b.peers = slices.DeleteFunc(choose(b, "PEERS", *peersFlag, allPeers, func(peer string) string { return peer }), func(peer string) bool {
		return !slices.ContainsFunc(rows, func(r row) bool { return slices.Contains(r.peers, peer) })
	})
	// Orphans come to this process, so that none escapes the count.
	b.must(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	b.Setenv("HADOOP_CONF_DIR", "")
	b.Setenv("SPINDLE_HOME", b.TempDir())
	versions := b.findPeers()
	b.spindle = b.buildSpindle()
	b.printf("\n%s. Scale %g.\n\n- %s\n", b.hardware(), *scale, strings.Join(append(b.ownVersions(), versions...), "\n- "))

	for _, r := range rows {
		b.must(context.Cause(ctx))
		if r.onDaemons && b.clusters == nil {
			b.startClusters()
		}
		b.Run(r.name, func(tb *testing.B) {
			tb.ReportMetric(0, "ns/op") // hides it: the tables are the result
			r.run(bench{tb, b.session})
		})
	}
	if len(b.targets) > 0 {
		b.printf("\n### All targets\n\n%s\n", targetTable(b.targets))
	}
}

// choose returns those of all that a flag's list names.
func choose[T any](b bench, variable, list string, all []T, nameOf func(T) string) []T {
	names := strings.Split(list, ",")
	known := []string{"all", "none"}
	var chosen []T
	for _, item := range all {
		known = append(known, nameOf(item))
		if slices.Contains(names, "all") || slices.Contains(names, nameOf(item)) {
			chosen = append(chosen, item)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			b.Fatalf("%s has %q, which is not one of %s", variable, name, strings.Join(known, ","))
		}
	}
	return chosen
}

// findPeers fails at once if a peer is missing, and else returns the versions.
func (b bench) findPeers() []string {
	version := func(peer, remedy, command string) string {
		output, err := exec.Command(command, "--version").Output()
		if err != nil {
			others := slices.DeleteFunc(slices.Clone(b.peers), func(other string) bool { return other == peer })
			if len(others) == 0 {
				others = []string{"none"}
			}
			b.Fatalf("the peer %s needs %s: %v\n%s, or leave it out with PEERS=%s", peer, command, err, remedy, strings.Join(others, ","))
		}
		line, _, _ := strings.Cut(string(output), "\n")
		return line
	}
	jarVersion := func(classpath, artifact string) string {
		_, rest, _ := strings.Cut(classpath, "/"+artifact+"/")
		number, _, _ := strings.Cut(rest, "/")
		return number
	}
	const needsJava = "Install a JDK (17 or later) and Maven"
	var versions []string
	for _, peer := range b.peers {
		switch peer {
		case peerDuckDB:
			versions = append(versions, "DuckDB "+version(peer, "Install DuckDB's command line (conda's duckdb-cli) or name it with DUCKDB=PATH", *duckDB))
		case peerSort:
			versions = append(versions, version(peer, "Install GNU coreutils", "sort"))
		case peerSpark:
			versions = append(versions, version(peer, needsJava, "java"), "Apache Spark "+jarVersion(hadoop.SparkClasspath(b), "spark-sql_2.13"))
		default:
			versions = append(versions, version(peer, needsJava, "java"), "Apache Hadoop "+jarVersion(hadoop.Classpath(b), "hadoop-common")+", without its native library")
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

func (b bench) ownVersions() []string {
	if *prebuilt != "" {
		return []string{"Spindle " + *prebuilt}
	}
	revision, _ := exec.Command("git", "describe", "--always", "--dirty").Output() // a release's source has none
	return []string{"Spindle " + strings.TrimSpace(string(revision)), runtime.Version()}
}

func (b bench) hardware() string {
	proc, err := procfs.NewDefaultFS()
	b.must(err)
	cpus, err := proc.CPUInfo()
	b.must(err)
	memory, err := proc.Meminfo()
	b.must(err)
	var system unix.Utsname
	b.must(unix.Uname(&system))
	return fmt.Sprintf("%d of %d cores (%s), %.0f GiB of memory, Linux %s", runtime.NumCPU(), len(cpus), cpus[0].ModelName,
		float64(*memory.MemTotalBytes)/(1<<30), unix.ByteSliceToString(system.Release[:]))
}

func (b bench) buildSpindle() string {
	if *prebuilt != "" {
		return *prebuilt
	}
	executable := filepath.Join(b.TempDir(), "spindle")
	hadoop.Output(b, exec.Command("go", "build", "-o", executable, "../../cmd/spindle"))
	return executable
}

// buildPlugin builds a main package as a user would: in a module from `spindle new`.
func (b bench) buildPlugin(source string) string {
	dir := filepath.Join(b.TempDir(), "plugin")
	hadoop.Output(b, exec.Command(b.spindle, "new", dir))
	b.must(os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o644))
	hadoop.Output(b, exec.Command("go", "build", "-C", dir, "-o", "plugin"))
	return filepath.Join(dir, "plugin")
}

func (b bench) readFile(name string) string {
	content, err := os.ReadFile(name)
	b.must(err)
	return string(content)
}

// printf adds to the report, which is whole up to here if the run is cut short.
func (b bench) printf(format string, args ...any) {
	fmt.Printf(format, args...)
	fmt.Fprintf(&b.report, format, args...)
	if *reportFile != "" {
		b.must(os.WriteFile(*reportFile, []byte(b.report.String()), 0o644))
	}
}

// judge prints a row's targets. One whose peer was left out has no ratio.
func (b bench) judge(work string, targets ...target) {
	targets = slices.DeleteFunc(targets, func(t target) bool { return t.ratio == 0 })
	for i := range targets {
		targets[i].work = work
	}
	if len(targets) > 0 {
		b.targets = append(b.targets, targets...)
		b.printf("\n%s", targetTable(targets))
	}
}

func (b bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
