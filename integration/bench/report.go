package bench

import (
	"fmt"
	"slices"
	"strings"
)

const mebibyte = 1 << 20

// usage is what one run took. Times are in seconds and memory is in bytes.
type usage struct {
	wall, cpu float64
	// memory is the peak of the sum over all processes.
	memory float64
	// largestChild is the peak of the largest process but the one that was started.
	largestChild float64
}

// A result is all the runs of one contender.
type result struct {
	name string
	runs []usage
}

func (r result) sorted(field func(usage) float64) []float64 {
	var values []float64
	for _, run := range r.runs {
		values = append(values, field(run))
	}
	slices.Sort(values)
	return values
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

func (r result) walls() []float64 { return r.sorted(func(u usage) float64 { return u.wall }) }
func (r result) wall() float64    { return median(r.walls()) }
func (r result) cpu() float64     { return median(r.sorted(func(u usage) float64 { return u.cpu })) }
func (r result) memory() float64  { return median(r.sorted(func(u usage) float64 { return u.memory })) }

// largestChild is the greatest of all runs, since it is held against a limit.
func (r result) largestChild() float64 {
	return slices.Max(r.sorted(func(u usage) float64 { return u.largestChild }))
}

const resultHeader = "n | Wall | Range | CPU | Peak memory"

func (r result) cells() string {
	walls := r.walls()
	return fmt.Sprintf("%d | %s | %s to %s | %s | %s", len(walls), duration(r.wall()),
		duration(walls[0]), duration(walls[len(walls)-1]), duration(r.cpu()), size(r.memory()))
}

// resultTable holds each result against the first.
func resultTable(results []result) string {
	var rows []string
	for _, r := range results {
		rows = append(rows, fmt.Sprintf("%s | %s | %.2fx", r.name, r.cells(), r.wall()/results[0].wall()))
	}
	return table("Contender | "+resultHeader+" | Wall against the first", rows)
}

// A target is a ratio that was measured, with the figures that it should reach.
type target struct {
	work, measure string
	ratio         float64
	// must and aim are zero where there is no such figure.
	must, aim float64
	// atMost makes them upper bounds.
	atMost bool
}

func (t target) verdict(figure float64) string {
	switch {
	case figure == 0:
		return "-"
	case t.ratio == figure || (t.ratio < figure) == t.atMost:
		return fmt.Sprintf("%gx: met", figure)
	}
	return fmt.Sprintf("%gx: **missed**", figure)
}

func targetTable(targets []target) string {
	var rows []string
	for _, t := range targets {
		rows = append(rows, fmt.Sprintf("%s | %s | %.2fx | %s | %s", t.work, t.measure, t.ratio, t.verdict(t.must), t.verdict(t.aim)))
	}
	return table("Work | Measure | Ratio | Must | Aim", rows)
}

// table is Markdown, from rows whose cells have " | " between them.
func table(header string, rows []string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "| %s |\n|%s\n", header, strings.Repeat("---|", strings.Count(header, "|")+1))
	for _, row := range rows {
		fmt.Fprintf(&text, "| %s |\n", row)
	}
	return text.String()
}

func duration(seconds float64) string {
	if seconds < 1 {
		return fmt.Sprintf("%.1f ms", seconds*1000)
	}
	return fmt.Sprintf("%.2f s", seconds)
}

func size(bytes float64) string { return fmt.Sprintf("%.0f MiB", bytes/mebibyte) }
