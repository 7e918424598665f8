package record

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spindle/spindle/internal/codec/bzip2"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/record/internal/scan"
	"github.com/spindle/spindle/internal/vfs"
)

// bufferSize fits a core's second-level cache, and makes the cost of a read vanish.
// Only tests change it.
var bufferSize = 256 << 10

// Lines reads the lines of a Range, or its records if a delimiter is configured.
type Lines struct {
	content   *content
	scanner   *scan.Scanner
	maxRecord int64
	// shift is added to offsets, which in a bzip2 range start again from 0.
	shift int64
	// advice is another way out when a record is too long.
	advice string
}

// OpenLines starts to read a range, which may begin and end anywhere in its
// file. Ranges that tile a file give each of its lines once. When the file
// cannot be split, the range at offset 0 gives them all, whatever its length.
func OpenLines(fsys vfs.FS, c *conf.Conf, r Range) (*Lines, error) {
	lines, err := OpenDelimited(fsys, c, r, conf.RecordDelimiter.Get(c))
	if err == nil {
		lines.advice = ", or set " + conf.RecordDelimiter.Name() + " if records end in another way"
	}
	return lines, err
}

// OpenDelimited is like OpenLines, whatever delimiter is configured. With an
// empty one it reads lines.
func OpenDelimited(fsys vfs.FS, c *conf.Conf, r Range, delimiter string) (*Lines, error) {
	return Layout{Delimiter: delimiter}.openLines(fsys, c, r)
}

func (l Layout) openLines(fsys vfs.FS, c *conf.Conf, r Range) (*Lines, error) {
	content, err := openContent(fsys, r.File, r.end())
	if err != nil {
		return nil, err
	}
	if name := content.unmarked; name != "" && !strings.Contains(l.Delimiter, "\x00") {
		cause := fmt.Errorf("the file is %s text without a byte-order mark: convert it, as `iconv -f %[1]s -t UTF-8` does", name)
		return nil, errors.Join(&CorruptError{File: r.File, Cause: cause}, content.close())
	}
	lines := &Lines{content: content, maxRecord: conf.MaxRecordSize.Get(c)}
	config := scan.Config{
		First: r.Offset == 0, Delimiter: l.Delimiter,
		MaxRecord: lines.maxRecord, BufferSize: bufferSize, Expected: min(r.Length, math.MaxInt64>>8),
	}
	if content.codec != nil {
		config.Expected *= content.codec.Cost
	}
	if err := lines.aim(&config, r, content.recoded || !l.cuts(content.codec)); err != nil {
		return nil, errors.Join(err, content.close())
	}
	lines.scanner = scan.New(config)
	return lines, nil
}

// aim fills in where the scanner reads, starts and ends.
func (l *Lines) aim(config *scan.Config, r Range, whole bool) (err error) {
	stored := &l.content.stored
	end := r.end()
	config.Source, config.End = l.content.text, func() int64 { return end }
	switch {
	case whole:
		if end = math.MaxInt64; r.Offset > 0 {
			config.Source, stored.consumed = strings.NewReader(""), 0
		}
		return nil
	case r.Offset == 0:
		if l.content.blocks != nil {
			config.End = l.content.blocks.Boundary
		}
		return nil
	case l.content.blocks != nil:
		blocks := bzip2.NewRangeReader(stored, r.Offset, end)
		config.Source, config.End, l.shift = blocks, blocks.Boundary, r.Offset
		_, err = stored.Seek(r.Offset, io.SeekStart)
	default:
		if config.Position, err = scan.Anchor(stored, config.Delimiter, r.Offset); err != nil {
			return err
		}
		config.Source, config.Start = stored, r.Offset
		_, err = stored.Seek(config.Position, io.SeekStart)
	}
	stored.consumed = 0 // what was read so far was only looked at
	return err
}

// Next returns the next line without its line end. The line is safe to keep,
// though it keeps the buffer it was cut from alive. After false, see Err.
func (l *Lines) Next() (line string, ok bool) { return l.scanner.Next() }

// Offset is where the line last returned starts: Hadoop's key. It counts
// expanded and recoded bytes, in a bzip2 file from the range's own offset on.
func (l *Lines) Offset() int64 { return l.shift + l.scanner.Offset() }

// Raw is the line last returned.
func (l *Lines) Raw() string { return l.scanner.Last() }

// Consumed is how many stored bytes have been read. That runs a buffer ahead
// of Next, and can exceed the range's length.
func (l *Lines) Consumed() int64 { return l.content.stored.consumed }

// Err is the failure that ended the lines early, if any. It is a *CorruptError
// when the file is at fault.
func (l *Lines) Err() error {
	err := l.scanner.Err()
	if err == nil {
		return l.content.stored.failure // a decompressor may have taken it for the end
	}
	if long, is := errors.AsType[*scan.TooLongError](err); is {
		return &CorruptError{File: l.content.stored.path, Offset: l.shift + long.Offset, Cause: fmt.Errorf("%w%s", tooLong(l.maxRecord), l.advice)}
	}
	return l.content.blame(err)
}

// Close closes the file.
func (l *Lines) Close() error { return l.content.close() }
