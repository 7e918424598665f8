package record

import (
	"errors"
	"fmt"
	"math"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

// SplitByLines reads the files, and makes a split for each n lines of each.
// Unlike other ranges, these own the lines that start in them, and count bytes
// as Lines.Offset does. OpenLinesStartingIn reads them.
func SplitByLines(fsys vfs.FS, c *conf.Conf, files []vfs.Info, n int) ([]Split, error) {
	if n < 1 {
		return nil, fmt.Errorf("a map cannot be given %d lines", n)
	}
	var splits []Split
	limit := conf.MaxSplits.Get(c)
	for _, file := range files {
		lines, err := OpenLines(fsys, c, Range{File: file.Path, Length: file.Size})
		if err != nil {
			return nil, err
		}
		for count := 0; len(splits) <= limit; count++ {
			line, ok := lines.Next()
			if !ok {
				break
			}
			if count%n == 0 {
				splits = append(splits, Split{Ranges: []Range{{File: file.Path, Offset: lines.Offset()}}})
			}
			r := &splits[len(splits)-1].Ranges[0]
			r.Length = lines.Offset() + int64(len(line)) + 1 - r.Offset
		}
		if err := errors.Join(lines.Err(), lines.Close()); err != nil {
			return nil, err
		}
		if len(splits) > limit {
			return nil, fmt.Errorf("at %d lines for each map, the input gives more than %d splits: give a map more lines, or raise %s",
				n, limit, conf.MaxSplits.Name())
		}
	}
	if len(splits) == 0 {
		return []Split{{}}, nil
	}
	return splits, nil
}

// LinesStartingIn reads a range made by SplitByLines.
type LinesStartingIn struct {
	*Lines
	start, end int64
}

// OpenLinesStartingIn reaches the range in a file that is compressed or recoded
// by reading from the file's start.
func OpenLinesStartingIn(fsys vfs.FS, c *conf.Conf, r Range) (*LinesStartingIn, error) {
	content, err := openContent(fsys, r.File, codec.HeadSize)
	if err != nil {
		return nil, err
	}
	marks := Range{File: r.File, Length: math.MaxInt64}
	if content.codec == nil && !content.recoded {
		marks.Offset = max(r.Offset-int64(max(len(conf.RecordDelimiter.Get(c)), 1)), 0)
		marks.Length = r.end() - marks.Offset
	}
	if err := content.close(); err != nil {
		return nil, err
	}
	lines, err := OpenLines(fsys, c, marks)
	return &LinesStartingIn{Lines: lines, start: r.Offset, end: r.end()}, err
}

// Next returns the next line. After false, see Err.
func (l *LinesStartingIn) Next() (string, bool) {
	for {
		if line, ok := l.Lines.Next(); !ok || l.Offset() >= l.start {
			return line, ok && l.Offset() < l.end
		}
	}
}
