package record

import (
	"errors"
	"io"
	"math"
	"strings"

	"github.com/spindle/spindle/internal/vfs"
)

// section reads a binary file from a range's offset on, after expansion. Its
// failures name the file.
type section struct {
	content *content
	// start and end bound the offsets at which the range's records begin.
	start, end int64
}

// openSection gives all of a file that is compressed, or is to be read whole,
// to the range at offset 0, and none of it to the others.
func openSection(fsys vfs.FS, r Range, whole bool) (section, error) {
	content, err := openBinary(fsys, r.File)
	if err != nil {
		return section{}, err
	}
	s := section{content: content, start: r.Offset, end: r.end()}
	switch whole = whole || content.codec != nil; {
	case whole && r.Offset == 0:
		s.end = math.MaxInt64
	case whole:
		content.text, s.end = strings.NewReader(""), s.start
	case r.Offset > 0:
		if _, err := content.stored.Seek(r.Offset, io.SeekStart); err != nil {
			return section{}, errors.Join(err, content.close())
		}
	}
	return s, nil
}

func (s section) read(p []byte) (int, error) {
	n, err := s.content.text.Read(p)
	// A decompressor may take the file system's failure for the end.
	if err != nil && (err != io.EOF || s.content.stored.failure != nil) { //nolint:errorlint // a wrapped EOF is a failure, not the end
		err = s.content.blame(err)
	}
	return n, err
}

// fill reads until p is full or the file ends.
func (s section) fill(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var read int
		read, err = s.read(p[n:])
		n += read
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
		err = nil
	}
	return n, err
}

func (s section) corrupt(offset int64, cause error) *CorruptError {
	return &CorruptError{File: s.content.stored.path, Offset: offset, Cause: cause}
}

// Consumed is how many stored bytes have been read.
func (s section) Consumed() int64 { return s.content.stored.consumed }

// Close closes the file.
func (s section) Close() error { return s.content.close() }
