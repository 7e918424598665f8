//go:build hadoop && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
)

const shapeBytes = 256 * mebibyte

// A shape is an input that might send a job off a cliff.
type shape struct {
	job *job
	// input names the generated file.
	input string
	// generator is nil for real text.
	generator generator
}

// allShapes has each job's plain case before its others.
var allShapes = []shape{
	{countWords, "text", zipfText},
	{countWords, "real-text", nil},
	{countWords, "urls", urls},
	{countWords, "distinct-words", distinctWords},
	{countWords, "hot-word", hotWord},
	{countWords, "ascending-words", ascendingWords},
	{measureWords, "text", zipfText},
	{sortLines, "lines", randomLines},
	{sortLines, "urls", urls},
	{sortLines, "hot-line", hotLine},
	{sortLines, "ascending-lines", ascendingLines},
}

var jobNames = map[*job]string{countWords: "wordcount", measureWords: "structs", sortLines: "sort"}

func (s shape) name() string { return jobNames[s.job] + "/" + s.input }

func (b bench) shapes() {
	b.printf("\n### Shapes, %s each\n\n%s", size(float64(scaled(shapeBytes))),
		table("Job and input | "+resultHeader+" | MB/s | Million records/s | MB/s against plain | Records/s against plain | Speed against DuckDB", nil))
	// Rates of the plain case, by whether the job counts or sorts.
	plainBytes, plainRecords := map[bool]float64{}, map[bool]float64{}
	for _, s := range choose(b, "SHAPES", *shapesFlag, allShapes, shape.name) {
		if _, err := os.Stat(*realText); s.generator == nil && err != nil {
			b.printf("| %s | skipped: name a folder with REAL_TEXT=DIR |\n", s.name())
			continue
		}
		w := b.localWork(s.job, b.shapeInput(s))
		results := b.takeTurns(b.shapeContenders(s, w)...)
		bytesRate, recordsRate := w.bytes/1e6/results[0].wall(), float64(w.want.records)/1e6/results[0].wall()
		if s.name() == "wordcount/text" || s.name() == "sort/lines" {
			plainBytes[s.job.grouped], plainRecords[s.job.grouped] = bytesRate, recordsRate
		}
		b.printf("| %s | %s | %.0f | %.1f | %s | %s | %s |\n", s.name(), results[0].cells(), bytesRate, recordsRate,
			times(bytesRate, plainBytes[s.job.grouped]), times(recordsRate, plainRecords[s.job.grouped]), times(results.wall(nameDuckDB), results[0].wall()))
	}
}

func (b bench) shapeInput(s shape) string {
	if s.generator != nil {
		return b.input(s.input, s.generator, shapeBytes)
	}
	documents, err := readDocuments(*realText)
	b.must(err)
	name := filepath.Join(b.TempDir(), s.input)
	b.writeInput(name, repeated(documents), scaled(shapeBytes))
	return name
}

func (b bench) shapeContenders(s shape, w *work) []contender {
	if s.job == measureWords {
		return []contender{program(nameSpindle, w, b.buildPlugin(b.readFile("testdata/structs.go")), twoReduces)}
	}
	contenders := []contender{b.spindleRun(nameSpindle, w, jobNames[s.job], twoReduces)}
	// DuckDB reads lines as CSV, which real text is not.
	if s.generator != nil {
		peer := b.duckDB(w)
		peer.slow = true
		contenders = append(contenders, peer)
	}
	return contenders
}

// times is a dash if either figure was not measured.
func times(figure, base float64) string {
	if figure == 0 || base == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2fx", figure/base)
}
