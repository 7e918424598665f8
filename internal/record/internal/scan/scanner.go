// Package scan cuts a stream of bytes into the records that one split owns.
//
// Every record but a file's first follows a terminator, and belongs to the
// split that holds that terminator's mark: the last byte of a line end, or the
// first byte of a delimiter. This is Hadoop's rule. So a split passes over the
// bytes before its first mark, and reads beyond its end to finish a record.
package scan

import (
	"fmt"
	"io"
	"strings"
	"unsafe"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	// slack is read beyond the expected bytes, to finish the last record in the same read.
	slack = 1 << 10
)

// Config says what to cut, and how.
type Config struct {
	Source io.Reader
	// Position is the offset of Source's first byte. With a delimiter that
	// overlaps itself, it must come from Anchor.
	Position int64
	// First is true of the split that owns the file's first record.
	First bool
	// Start is the offset of the first byte that may hold a mark.
	Start int64
	// End gives the offset at which marks begin to belong to the next split.
	// It may overstate that until Source has given a byte from there on.
	End func() int64

	// Delimiter ends records. When it is empty, LF, CRLF and CR do.
	Delimiter string
	MaxRecord int64
	// BufferSize is the size of a read. Reads are smaller near Expected bytes.
	BufferSize int
	Expected   int64
}

// TooLongError reports a record of more than MaxRecord bytes.
type TooLongError struct{ Offset int64 }

func (e *TooLongError) Error() string {
	return fmt.Sprintf("the record at byte %d is too long", e.Offset)
}

// Scanner returns records as parts of buffers that it never writes again.
type Scanner struct {
	config Config

	text string // the current buffer
	base int64  // offset of text
	next int    // index in text of the first byte not yet cut
	// cr is the index of the first CR at or after next, or len(text). It is
	// stale when below next. Text without CRs is thus searched for one just once.
	cr int
	// markBack is the distance from a record's start back to its mark.
	markBack int64
	// lastStart is the greatest offset at which one of the split's records can start.
	lastStart int64
	offset    int64

	started bool
	ended   bool
	readErr error // Source's; it counts once text is used up
	err     error
}

// New returns a Scanner that has read nothing yet.
func New(c Config) *Scanner {
	return &Scanner{config: c, base: c.Position, markBack: int64(max(len(c.Delimiter), 1)), lastStart: -1}
}

// Offset is where the record last returned starts.
func (s *Scanner) Offset() int64 { return s.offset }

// Last is the record last returned. It is worked out again, so that Next need not store it.
func (s *Scanner) Last() string {
	record := s.text[s.offset-s.base : s.next]
	if s.offset == 0 {
		record = strings.TrimPrefix(record, byteOrderMark)
	}
	if s.config.Delimiter != "" {
		return strings.TrimSuffix(record, s.config.Delimiter)
	}
	return strings.TrimRight(record, "\r\n")
}

// Err is the failure that made Next return false, if any.
func (s *Scanner) Err() error { return s.err }

// Next returns the next record, without its terminator.
func (s *Scanner) Next() (string, bool) {
	// Most calls find an LF in the buffer, ahead of any CR.
	if offset := s.position(); offset <= s.lastStart && s.next < s.cr {
		rest := s.text[s.next:s.cr]
		if n := strings.IndexByte(rest, '\n'); n >= 0 && int64(n) <= s.config.MaxRecord {
			s.offset = offset
			s.next += n + 1
			return rest[:n], true
		}
	}
	return s.nextOfAnyKind()
}

func (s *Scanner) position() int64 { return s.base + int64(s.next) }

// complete reports whether text reaches the end of Source.
func (s *Scanner) complete() bool {
	return s.readErr == io.EOF //nolint:errorlint // a wrapped EOF is a failure, not the end
}

func (s *Scanner) failure() error {
	if s.complete() {
		return nil
	}
	return s.readErr
}

func (s *Scanner) nextOfAnyKind() (string, bool) {
	first := !s.started && s.config.First
	if !s.started {
		s.started = true
		s.fill()
		if !first {
			s.passOverForeignBytes()
		}
	}
	for !s.ended && (first || s.position() <= s.lastStart) {
		end, after, found := s.findTerminator()
		record := s.text[s.next:end]
		if first {
			record = strings.TrimPrefix(record, byteOrderMark)
		}
		switch {
		// Half a byte-order mark is not yet known to be one.
		case int64(len(record)) > s.config.MaxRecord && (found || s.readErr != nil || end >= len(byteOrderMark)):
			return s.stop(&TooLongError{Offset: s.position()})
		case found || s.complete() && record != "":
			s.offset, s.next = s.position(), after
			return record, true
		case s.readErr != nil:
			return s.stop(s.failure())
		}
		s.fill()
	}
	return s.stop(s.err)
}

func (s *Scanner) stop(cause error) (string, bool) {
	s.ended, s.lastStart, s.err = true, -1, cause
	return "", false
}

// passOverForeignBytes moves to the record after the first mark, keeping
// nothing, and gives up at the split's end: one huge record costs each split
// that it crosses only that split's bytes.
func (s *Scanner) passOverForeignBytes() {
	for s.position() <= s.lastStart {
		_, after, found := s.findTerminator()
		s.next = after
		switch {
		case found && s.position()-s.markBack >= s.config.Start:
			return
		case found:
		case s.readErr != nil:
			s.stop(s.failure())
			return
		case s.position() <= s.lastStart:
			s.fill()
		}
	}
}

// findTerminator returns the indexes in text of the next terminator and of the
// byte after it. If there is none, both are the first index at which one might
// yet begin, once more is read.
func (s *Scanner) findTerminator() (start, after int, found bool) {
	if delimiter := s.config.Delimiter; delimiter != "" {
		if n := strings.Index(s.text[s.next:], delimiter); n >= 0 {
			return s.next + n, s.next + n + len(delimiter), true
		}
		if start = len(s.text); !s.complete() {
			start = max(s.next, start-len(delimiter)+1)
		}
		return start, start, false
	}

	if s.cr < s.next {
		s.cr = len(s.text)
		if n := strings.IndexByte(s.text[s.next:], '\r'); n >= 0 {
			s.cr = s.next + n
		}
	}
	if n := strings.IndexByte(s.text[s.next:s.cr], '\n'); n >= 0 {
		return s.next + n, s.next + n + 1, true
	}
	switch rest := s.text[s.cr:]; {
	case rest == "", rest == "\r" && !s.complete():
		return s.cr, s.cr, false
	case strings.HasPrefix(rest, "\r\n"):
		return s.cr, s.cr + 2, true
	}
	return s.cr, s.cr + 1, true
}

// fill starts a new buffer with the bytes not yet cut, and reads until it is
// full. Buffers double, up to the limit, so a huge record takes linear time.
func (s *Scanner) fill() {
	kept := s.text[s.next:]
	toExpected := s.config.Position + s.config.Expected - (s.base + int64(len(s.text)))
	usual := min(max(toExpected, -toExpected)+slack, int64(s.config.BufferSize))
	doubling := min(int64(len(kept)), s.config.MaxRecord-int64(len(kept)))

	buffer := make([]byte, int64(len(kept))+max(usual, doubling))
	n := copy(buffer, kept)
	for n < len(buffer) && s.readErr == nil {
		var read int
		read, s.readErr = s.config.Source.Read(buffer[n:])
		n += read
	}
	s.base, s.next, s.cr = s.position(), 0, -1
	s.text = unsafe.String(unsafe.SliceData(buffer), n)
	s.lastStart = min(s.config.End(), 1<<62) - 1 + s.markBack
}
