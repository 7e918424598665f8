//go:build hadoop && linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spindle/spindle/integration/hadoop"
)

// The contenders that targets name.
const (
	nameSpindle   = "Spindle"
	namePlugin    = "Spindle, built outside"
	nameNoUber    = "Spindle, uber off"
	nameLocal     = "LocalJobRunner"
	nameStreaming = "Hadoop Streaming"
	nameDuckDB    = "DuckDB"
)

const (
	threeWords = "one two three\n"
	twoReduces = "--reduces=2"
	noUber     = "-Dmapreduce.job.ubertask.enable=false"
	// bigSortBuffer holds a whole split of 100-byte lines, which Hadoop's default would spill twice.
	bigSortBuffer = "mapreduce.task.io.sort.mb=256"
	// smallSortBuffer spares a tiny task of Hadoop's the clearing of 100 MB.
	smallSortBuffer = "mapreduce.task.io.sort.mb=1"
)

func (b bench) wordCount() {
	w := b.localWork(countWords, b.textInput())
	example := b.readFile("../../examples/wordcount/wordcount.go")
	plugin := b.buildPlugin(strings.Replace(example, "\npackage wordcount\n", "\npackage main\n", 1) + "\nfunc main() { mrclient.Main(Job) }\n")
	title := "Word count, " + size(w.bytes)
	results := b.race(title,
		b.spindleRun(nameSpindle, w, "wordcount", twoReduces),
		program(namePlugin, w, plugin, twoReduces),
		b.duckDB(w), b.localJobRunner(w, hadoop.WordCount, bigSortBuffer), b.spark(w, hadoop.WordCount))
	b.judge(title,
		results.speedUp(nameSpindle, nameLocal, 15, 0), results.speedUp(nameSpindle, nameDuckDB, 1, 2),
		results.speedUp(namePlugin, nameLocal, 15, 0), results.speedUp(namePlugin, nameDuckDB, 1, 2))
}

func (b bench) sort() {
	w := b.localWork(sortLines, b.linesInput())
	title := "Sort, " + size(w.bytes)
	results := b.race(title,
		b.spindleRun(nameSpindle, w, "sort", twoReduces),
		b.duckDB(w), b.gnuSort(w), b.localJobRunner(w, hadoop.Sort, bigSortBuffer), b.spark(w, hadoop.Sort))
	b.judge(title, results.speedUp(nameSpindle, nameLocal, 8, 0), results.speedUp(nameSpindle, nameDuckDB, 1, 2))
}

func (b bench) threeWords() {
	input := filepath.Join(b.TempDir(), "words")
	b.must(os.WriteFile(input, []byte(threeWords), 0o644))
	w := b.localWork(countWords, input)
	uber, containers := b.spindleRun(nameSpindle, w, "wordcount"), b.spindleRun(nameNoUber, w, "wordcount", noUber, "--json")
	uber.says, containers.says = "(uber)", `"uber":false`
	uber.runsFactor, containers.runsFactor = 3, 3
	peer := b.localJobRunner(w, hadoop.WordCount, smallSortBuffer, "mapreduce.job.reduces=1")
	peer.slow = false
	const title = "Three words, embedded"
	results := b.race(title, uber, containers, peer)
	b.judge(title, results.speedUp(nameSpindle, nameLocal, 20, 50), results.speedUp(nameNoUber, nameLocal, 10, 0))
}

func (b bench) streaming() {
	w := b.localWork(streamLines, b.linesInput())
	args := func(in, out string) []string {
		return []string{"-input", in, "-output", out, "-mapper", "cat", "-reducer", "cat", "-numReduceTasks", "2"}
	}
	settings := []string{
		"-D", bigSortBuffer, "-D", fmt.Sprint("mapreduce.input.fileinputformat.split.minsize=", 128*mebibyte),
		"-D", "mapreduce.local.map.tasks.maximum=2", "-D", "mapreduce.local.reduce.tasks.maximum=2",
	}
	title := "Streaming cat and cat, " + size(w.bytes)
	results := b.race(title,
		contender{name: nameSpindle, work: w, command: func(in, out string) *exec.Cmd {
			return exec.Command(b.spindle, append([]string{"streaming"}, args(in, out)...)...)
		}},
		contender{name: nameStreaming, peer: peerStreaming, work: w, slow: true, unsynced: true, command: func(in, out string) *exec.Cmd {
			command := hadoop.Streaming(b, slices.Concat(settings, args(in, out)))
			command.Dir = b.TempDir()
			return command
		}})
	b.judge(title, results.speedUp(nameSpindle, nameStreaming, 4, 8))
}

func (b bench) bigSort() {
	const containerMiB = 512
	sortOf := func(bytes int64) contender {
		w := b.localWork(sortLines, b.input("lines", randomLines, bytes))
		args := []string{"sort", twoReduces}
		for _, key := range []string{"mapreduce.map.memory.mb", "mapreduce.reduce.memory.mb", "yarn.app.mapreduce.am.resource.mb"} {
			args = append(args, fmt.Sprintf("-D%s=%d", key, containerMiB))
		}
		// A container that is killed for its memory must fail the run, and not be tried again.
		args = append(args, "-Dmapreduce.map.maxattempts=1", "-Dmapreduce.reduce.maxattempts=1")
		return b.spindleRun("Spindle, "+size(w.bytes), w, args...)
	}
	small, big := sortOf(gibibyte), sortOf(10*gibibyte)
	big.slow = true
	title := fmt.Sprintf("Sort, %s, in %d MiB containers", size(big.work.bytes), containerMiB)
	results := b.race(title, small, big)
	largest := max(results[0].largestChild(), results[1].largestChild())
	if largest == 0 {
		b.Fatal("no container's memory was sampled")
	}
	b.judge(title,
		target{measure: "Time against " + size(small.work.bytes), ratio: results[1].wall() / results[0].wall(), must: 13, aim: 11, atMost: true},
		target{measure: "Largest process (" + size(largest) + ") against its container", ratio: largest / (containerMiB * mebibyte), must: 1, atMost: true})
}

// program is a job's executable, whose last arguments are its input and output.
func program(name string, w *work, executable string, args ...string) contender {
	return contender{name: name, work: w, command: func(in, out string) *exec.Cmd {
		return exec.Command(executable, slices.Concat(args, []string{in, out})...)
	}}
}

func (b bench) spindleRun(name string, w *work, args ...string) contender {
	return program(name, w, b.spindle, append([]string{"run"}, args...)...)
}

func (b bench) localJobRunner(w *work, job hadoop.Job, settings ...string) contender {
	return contender{name: nameLocal, peer: peerLocal, work: w, slow: true, unsynced: true, command: func(in, out string) *exec.Cmd {
		return hadoop.LocalJob(b, job, in, out, settings...)
	}}
}

func (b bench) spark(w *work, job hadoop.Job) contender {
	return contender{name: "Spark", peer: peerSpark, work: w, slow: true, unsynced: true, command: func(in, out string) *exec.Cmd {
		return hadoop.Spark(b, job, in, out)
	}}
}

func (b bench) gnuSort(w *work) contender {
	return contender{name: "GNU sort", peer: peerSort, work: w, slow: true, unsynced: true, command: func(in, out string) *exec.Cmd {
		command := exec.Command("sort", "--buffer-size=2G", "--parallel=2", "--output", b.onlyPart(out), in)
		command.Env = append(os.Environ(), "LC_ALL=C")
		return command
	}}
}

func (b bench) duckDB(w *work) contender {
	query := map[*job]string{
		countWords: "SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM lines) GROUP BY word ORDER BY word",
		sortLines:  "SELECT line FROM lines ORDER BY line",
	}[w.job]
	literal := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	return contender{name: nameDuckDB, peer: peerDuckDB, work: w, unsynced: true, command: func(in, out string) *exec.Cmd {
		command := exec.Command(*duckDB, "-bail", "-c", fmt.Sprintf(`SET threads = 2;
			CREATE VIEW lines AS FROM read_csv(%s, columns = {line: 'varchar'}, delim = '|', header = false, quote = '', escape = '', auto_detect = false);
			COPY (%s) TO %s (format csv, delimiter '\t', header false, quote '', escape '')`, literal(in), query, literal(b.onlyPart(out))))
		command.Dir = b.TempDir()
		return command
	}}
}

// onlyPart makes the output folder for a peer that writes one file.
func (b bench) onlyPart(out string) string {
	b.must(os.Mkdir(out, 0o755))
	return filepath.Join(out, "part")
}
