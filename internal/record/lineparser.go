package record

import (
	"strings"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

// lineParser is the base of readers that parse lines. It holds the current
// record's text and place.
type lineParser struct {
	lines *Lines
	// passed counts the lines read, which gives their numbers if fromStart is set.
	passed    int64
	fromStart bool

	raw          string
	offset, line int64
	err          error
}

func (p *lineParser) open(fsys vfs.FS, c *conf.Conf, r Range, layout Layout) error {
	lines, err := layout.openLines(fsys, c, r)
	*p = lineParser{lines: lines, fromStart: r.Offset == 0}
	return err
}

// nextLine starts a record.
func (p *lineParser) nextLine() bool {
	line, ok := p.lines.Next()
	if p.err = nil; !ok {
		p.err = p.lines.Err()
		return false
	}
	// Joining files leaves their byte-order marks in the middle.
	p.raw, p.offset = strings.TrimPrefix(line, "\ufeff"), p.lines.Offset()
	if p.passed++; p.fromStart {
		p.line = p.passed
	}
	return true
}

func (p *lineParser) fault(cause error, skippable bool) *CorruptError {
	return &CorruptError{File: p.lines.content.stored.path, Offset: p.offset, Line: p.line, Cause: cause, Skippable: skippable}
}

// Reject makes Err report the current record as bad.
func (p *lineParser) Reject(cause error) { p.err = p.fault(cause, true) }

// Offset is where the record last read starts.
func (p *lineParser) Offset() int64 { return p.offset }

// Raw is the text of the record last read.
func (p *lineParser) Raw() string { return p.raw }

// Consumed is how many stored bytes have been read.
func (p *lineParser) Consumed() int64 { return p.lines.Consumed() }

// Err is why Next last returned false, or nil at the end.
func (p *lineParser) Err() error { return p.err }

// Close closes the file.
func (p *lineParser) Close() error { return p.lines.Close() }
