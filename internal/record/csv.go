package record

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

const (
	// fieldsPerSlab is how many fields are allocated at once.
	fieldsPerSlab = 1 << 10
	titleAdvice   = "if a title stands above the table, set SkipLines in the job's CSVOptions"
)

// Dialect says how a table is written. The fields are mrclient.CSVOptions's.
type Dialect struct {
	Separator rune
	// Assumed says that Separator is only a default, to be doubted.
	Assumed     bool
	NoHeader    bool
	SkipLines   int
	OneLineRows bool
	NoQuotes    bool
}

// Check refuses a dialect that cannot be read.
func (d Dialect) Check() error {
	if !utf8.ValidRune(d.Separator) || strings.ContainsRune("\x00\"\r\n\ufffd", d.Separator) {
		return fmt.Errorf("%q cannot separate fields", d.Separator)
	}
	return nil
}

// Layout keeps a file whole if a field may span lines: no look at its middle
// can tell whether a line end there is inside quotes.
func (d Dialect) Layout() Layout {
	return Layout{Whole: !d.OneLineRows && !d.NoQuotes, WholeIfCompressed: true}
}

// Rows reads the rows of a CSV or TSV file. It finds where a row ends by itself,
// so as to bound its size, keep its text and go on after a bad one, and leaves
// quotes to encoding/csv.
type Rows struct {
	lineParser
	dialect   Dialect
	separator string
	// spaced is set if the header has a space after each separator, as "a, b" does.
	spaced bool
	// first is the header, or the first row if there is none.
	first []string
	place CorruptError // of first
	// dataStart is an offset after the header's last line starts.
	dataStart int64

	slab   []string
	quoted strings.Reader
	parser *csv.Reader
}

// OpenRows starts to read a range of the dialect's Layout.
func OpenRows(fsys vfs.FS, c *conf.Conf, r Range, d Dialect) (*Rows, error) {
	rows := &Rows{dialect: d, separator: string(d.Separator)}
	if err := rows.open(fsys, c, Range{File: r.File, Length: r.Length}, Layout{Whole: true}); err != nil {
		return nil, err
	}
	if err := rows.readFirst(); err != nil {
		return nil, errors.Join(err, rows.Close())
	}
	if r.Offset == 0 && d.Layout().Whole && !d.NoHeader {
		return rows, nil
	}
	if err := rows.Close(); err != nil {
		return nil, err
	}
	return rows, rows.open(fsys, c, r, d.Layout())
}

// readFirst reads up to the first row, and refuses one that shows a mistake.
func (r *Rows) readFirst() error {
	r.dataStart = math.MaxInt64
	for r.nextLine() {
		// Excel takes such a line to name the separator.
		if named, is := strings.CutPrefix(r.raw, "sep="); is && r.line == 1 && utf8.RuneCountInString(named) == 1 {
			r.dialect.Separator, r.dialect.Assumed, r.separator = []rune(named)[0], false, named
			if err := r.dialect.Check(); err != nil {
				return r.fault(err, false)
			}
			r.dialect.SkipLines++
		}
		if r.line <= int64(r.dialect.SkipLines) {
			continue
		}
		separators := strings.Count(r.raw, r.separator)
		r.spaced = !r.dialect.NoHeader && !unicode.IsSpace(r.dialect.Separator) && separators > 0 && separators == strings.Count(r.raw, r.separator+" ")
		fields, err := r.parseRow()
		if err == nil && blank(fields) {
			continue
		}
		if cause := r.doubt(fields, err); cause != nil {
			return r.fault(cause, false)
		}
		r.first, r.place, r.dataStart = fields, *r.fault(nil, false), r.lines.Offset()+1
		if r.dialect.NoHeader {
			r.dataStart = r.offset
		}
		return err
	}
	return r.err
}

func (r *Rows) doubt(first []string, err error) error {
	if r.dialect.Assumed && (err != nil || len(first) == 1 && first[0] == r.raw) {
		for _, other := range "\t;,|" {
			if other != r.dialect.Separator && strings.ContainsRune(r.raw, other) {
				return fmt.Errorf("the fields seem to be separated by %q, not %q: set Separator in the job's CSVOptions, or SkipLines if this line is a title",
					other, r.dialect.Separator)
			}
		}
	}
	if !r.dialect.NoHeader && len(first) > 1 && blank(first[1:]) {
		return fmt.Errorf("the header names only one of its %d columns, %.80q: %s", len(first), first[0], titleAdvice)
	}
	return nil
}

// First is the header or, without one, the first row. It is nil in a file with no rows.
func (r *Rows) First() []string { return r.first }

// BlameFirst puts a failure down to the first row.
func (r *Rows) BlameFirst(cause error) error {
	blamed := r.place
	blamed.Cause = fmt.Errorf("%w; %s", cause, titleAdvice)
	return &blamed
}

// Next returns the next row that is not empty. It has as many fields as First,
// and is safe to keep. After false, see Err.
func (r *Rows) Next() ([]string, bool) {
	for r.nextLine() {
		if r.offset < r.dataStart {
			continue
		}
		fields, err := r.parseRow()
		switch {
		case err != nil:
			r.err = err
		case blank(fields):
			continue
		case len(fields) != len(r.first):
			r.Reject(fmt.Errorf("the number of fields is %d, but on line %d it is %d: quote any field that holds %q; %s",
				len(fields), r.place.Line, len(r.first), r.dialect.Separator, titleAdvice))
		case !r.dialect.NoHeader && len(fields) > 1 && slices.Equal(fields, r.first):
			r.Reject(errors.New("the header is repeated, as when files are joined: remove it, or give the job the files one by one"))
		}
		return fields, r.err == nil
	}
	return nil, false
}

func blank(fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return strings.TrimSpace(field) != "" })
}

// parseRow reads the row that starts with the current line.
func (r *Rows) parseRow() ([]string, error) {
	if r.dialect.NoQuotes || !strings.Contains(r.raw, `"`) {
		return r.cutFields(), nil
	}
	spansLines := r.endsInQuotes(r.raw, false)
	if spansLines {
		if err := r.joinLines(); err != nil {
			return nil, err
		}
	}
	if r.quoted.Reset(r.raw); r.parser == nil {
		r.parser = csv.NewReader(&r.quoted)
		r.parser.Comma, r.parser.FieldsPerRecord = r.dialect.Separator, -1
	}
	r.parser.TrimLeadingSpace = r.spaced
	fields, err := r.parser.Read()
	if syntax, is := errors.AsType[*csv.ParseError](err); is {
		r.parser = nil // it may hold the rest of the row
		if spansLines {
			return nil, r.unclosed("properly")
		}
		return nil, r.fault(fmt.Errorf("column %d: %w: quote the whole field and double the quotes inside, "+
			"or set NoQuotes in the job's CSVOptions if quotes are plain text", syntax.Column, syntax.Err), true)
	}
	return fields, err
}

func (r *Rows) cutFields() []string {
	count := strings.Count(r.raw, r.separator) + 1
	if len(r.slab) < count {
		r.slab = make([]string, max(count, fieldsPerSlab))
	}
	fields, rest := r.slab[:count:count], r.raw
	r.slab = r.slab[count:]
	for i := range fields {
		fields[i], rest, _ = strings.Cut(r.trim(rest), r.separator)
	}
	return fields
}

func (r *Rows) trim(text string) string {
	if r.spaced {
		return strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	return text
}

// joinLines adds lines to the current one until its quotes are closed.
func (r *Rows) joinLines() error {
	if r.dialect.OneLineRows {
		return r.fault(errors.New("a quote is not closed on its line: close it, or unset OneLineRows in the job's CSVOptions"), true)
	}
	var row strings.Builder
	row.WriteString(r.raw)
	for inside := true; inside; {
		line, ok := r.lines.Next()
		if !ok {
			return cmp.Or(r.lines.Err(), r.unclosed("by the end of the file"))
		}
		if r.passed++; int64(row.Len()+1+len(line)) > r.lines.maxRecord {
			return r.fault(fmt.Errorf("%w, or look for a quote that is not closed", tooLong(r.lines.maxRecord)), false)
		}
		row.WriteByte('\n')
		row.WriteString(line)
		inside = r.endsInQuotes(line, true)
	}
	r.raw = row.String()
	return nil
}

// unclosed cannot be skipped, since it may have swallowed any number of rows.
func (r *Rows) unclosed(how string) error {
	return r.fault(fmt.Errorf("a quote in this row is not closed %s: close it, or in the job's CSVOptions "+
		"set NoQuotes if quotes are plain text, or OneLineRows to make this one bad record", how), false)
}

// endsInQuotes reports whether a line leaves a field open. Only a quote at a
// field's start opens it.
func (r *Rows) endsInQuotes(line string, inside bool) bool {
	for more := true; more; _, line, more = strings.Cut(line, r.separator) {
		if !inside {
			line, inside = strings.CutPrefix(r.trim(line), `"`)
		}
		for inside {
			var closed bool
			if _, line, closed = strings.Cut(line, `"`); !closed {
				return true
			}
			line, inside = strings.CutPrefix(line, `"`)
		}
	}
	return false
}
