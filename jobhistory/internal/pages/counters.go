package pages

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/jobevent"
	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/web"
)

// builtInGroups are shown in this order, after the job's own.
var builtInGroups = []struct{ name, title string }{
	{counters.TaskGroup, "Tasks"},
	{counters.InputGroup, "Input"},
	{counters.OutputGroup, "Output"},
	{counters.FileSystemGroup, "File systems"},
	{counters.JobGroup, "Job"},
}

type column struct {
	heading string
	values  counters.Values
}

type counterTable struct {
	Title    string
	Headings []string
	Rows     []counterRow
	rank     int
}

type counterRow struct {
	Name   string
	Values []int64
}

func jobCountersPage(_ *http.Request, job *jobevent.Job) (web.Page, error) {
	tables := newCounterTables(
		column{"Maps", job.CountersOf(mrid.Map)}, column{"Reduces", job.CountersOf(mrid.Reduce)}, column{"Total", job.Counters})
	return jobPage(job, countersTab, "counters", tables), nil
}

// newCounterTables makes a table for each group that the last column has.
func newCounterTables(columns ...column) []counterTable {
	all := columns[len(columns)-1].values
	var headings []string
	for _, column := range columns {
		headings = append(headings, column.heading)
	}
	var tables []counterTable
	for _, group := range slices.Sorted(maps.Keys(all)) {
		table := counterTable{Title: group, Headings: headings}
		for at, builtIn := range builtInGroups {
			if builtIn.name == group {
				table.Title, table.rank = builtIn.title, at+1
			}
		}
		for _, name := range slices.Sorted(maps.Keys(all[group])) {
			row := counterRow{Name: name}
			for _, column := range columns {
				row.Values = append(row.Values, column.values[group][name])
			}
			table.Rows = append(table.Rows, row)
		}
		tables = append(tables, table)
	}
	slices.SortStableFunc(tables, func(a, b counterTable) int { return cmp.Compare(a.rank, b.rank) })
	return tables
}
