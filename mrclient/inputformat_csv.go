package mrclient

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/mrclient/internal/columns"
)

// CSVOptions describes files that differ from the usual, which have a header
// and quote fields as RFC 4180 does.
type CSVOptions struct {
	// Separator stands between fields, in place of the comma or the tab.
	Separator rune
	// NoHeader says that the first row is data. A struct's fields then take
	// the columns in order.
	NoHeader bool
	// SkipLines is how many lines, such as a title, to pass over at the start of each file.
	SkipLines int
	// OneLineRows says that no field holds a line end, which lets several maps
	// share a file. A row that breaks the promise is a bad record.
	OneLineRows bool
	// NoQuotes says that a quote is a character like any other. It implies OneLineRows.
	NoQuotes bool
}

// Row is a row of a CSV or TSV file.
type Row struct {
	// Fields has one entry for each column.
	Fields []string
	header *columns.Header
}

// Get returns the field in the column with that name. If no name is the same,
// letter case, spaces, hyphens and underscores are ignored. The job fails if
// the file has no such column.
func (r Row) Get(column string) string {
	index, err := r.header.Find(column)
	if err != nil {
		panic(task.Failure{Cause: err})
	}
	return r.Fields[index]
}

// Columns returns the names in the file's header, or nil if it has none.
func (r Row) Columns() []string { return slices.Clone(r.header.Names()) }

// CSV reads comma-separated files, with at most one set of options. Empty rows
// are passed over, and one with more or fewer fields than the first is a bad record.
//
// R is [Row] or a struct. Each exported field of a struct takes the column
// that has its name, as [Row.Get] finds it, or the name in a tag such as
// `csv:"Unit price"`; the tag `csv:"-"` leaves it out. Fields may be strings,
// numbers, booleans, time.Time, or types with an UnmarshalText method. A cell
// that does not fit its field makes a bad record, and so does an empty one,
// unless the field is a string or a pointer.
func CSV[R any](options ...CSVOptions) InputFormat[R] { return table[R](',', options) }

// TSV is [CSV] with tabs for commas.
func TSV[R any](options ...CSVOptions) InputFormat[R] { return table[R]('\t', options) }

func table[R any](separator rune, options []CSVOptions) InputFormat[R] {
	if len(options) > 1 {
		return unusable[R](errors.New("give CSV or TSV one CSVOptions, not several"))
	}
	o := cmp.Or(options...)
	dialect := record.Dialect{
		Separator: cmp.Or(o.Separator, separator), Assumed: o.Separator == 0,
		NoHeader: o.NoHeader, SkipLines: o.SkipLines, OneLineRows: o.OneLineRows, NoQuotes: o.NoQuotes,
	}
	bind, err := binderFor[R]()
	if err = cmp.Or(err, dialect.Check()); err != nil {
		return unusable[R](fmt.Errorf("CSV input: %w", err))
	}
	return InputFormat[R]{split: splitAs(dialect.Layout()), open: func(t *Task, r record.Range) (recordReader[R], error) {
		rows, err := record.OpenRows(t.attempt.Job.FS, t.attempt.Job.Conf, r, dialect)
		if err != nil {
			return nil, err
		}
		reader := &rowReader[R]{Rows: rows}
		if first := rows.First(); first != nil {
			if reader.decode, err = bind(columns.NewHeader(first, !o.NoHeader)); err != nil {
				return nil, errors.Join(rows.BlameFirst(err), rows.Close())
			}
		}
		return reader, nil
	}}
}

func binderFor[R any]() (columns.Binder[R], error) {
	var rows columns.Binder[Row] = func(header *columns.Header) (func([]string) (Row, error), error) {
		return func(fields []string) (Row, error) { return Row{fields, header}, nil }, nil
	}
	if bind, isRow := any(rows).(columns.Binder[R]); isRow {
		return bind, nil
	}
	return columns.ForStruct[R]()
}

type rowReader[R any] struct {
	*record.Rows
	decode func(fields []string) (R, error)
}

func (r *rowReader[R]) Next() (row R, ok bool) {
	fields, ok := r.Rows.Next()
	if !ok {
		return row, false
	}
	row, err := r.decode(fields)
	if err != nil {
		r.Reject(err)
	}
	return row, err == nil
}
