package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/codec/bzip2"
	"github.com/spindle/spindle/internal/vfs"
)

// storedBufferSize is the size of a decompressor's reads.
const storedBufferSize = 64 << 10

// storedFile counts the bytes read from a file and remembers the file
// system's failure, which a decompressor would pass off as damage.
type storedFile struct {
	path     vfs.Path
	file     io.ReadSeekCloser
	offset   int64
	consumed int64
	failure  error
}

func (f *storedFile) Read(p []byte) (int, error) {
	if f.failure != nil {
		return 0, f.failure
	}
	n, err := f.file.Read(p)
	f.offset += int64(n)
	f.consumed += int64(n)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
		return n, f.fail(err)
	}
	return n, err
}

func (f *storedFile) Seek(offset int64, whence int) (int64, error) {
	offset, err := f.file.Seek(offset, whence)
	if err != nil {
		return 0, f.fail(err)
	}
	f.offset = offset
	return offset, nil
}

func (f *storedFile) fail(err error) error {
	f.failure = fmt.Errorf("reading %s: %w", f.path.Display(), err)
	return f.failure
}

// content is a file's text: its bytes, expanded by the codec that its name
// gives, and turned into UTF-8 if a mark says that they are UTF-16 or UTF-32.
type content struct {
	stored   storedFile
	codec    *codec.Codec // nil for a plain file
	expander io.Closer
	// blocks is the reader beneath text when the codec is bzip2.
	blocks *bzip2.Reader
	// text reads from the start of the file.
	text    io.Reader
	recoded bool
	// unmarked names the encoding of UTF-16 text that has no mark.
	unmarked string
}

// openContent refuses a file whose first bytes show that it is not text. End is
// the stored offset up to which the caller expects to read.
func openContent(fsys vfs.FS, path vfs.Path, end int64) (*content, error) {
	return openStored(fsys, path, func(c *content) error { return c.start(end) })
}

// openBinary expands a file, and neither looks at its bytes nor recodes them.
func openBinary(fsys vfs.FS, path vfs.Path) (*content, error) {
	return openStored(fsys, path, func(c *content) error {
		if c.text = &c.stored; c.codec == nil {
			return nil
		}
		if err := c.expand(math.MaxInt64); err != nil {
			return c.blame(err)
		}
		return nil
	})
}

func openStored(fsys vfs.FS, path vfs.Path, start func(*content) error) (*content, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	c := &content{stored: storedFile{path: path, file: file}, codec: codec.ForFile(path.Name)}
	if err := start(c); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *content) start(end int64) error {
	c.text = &c.stored
	head, err := c.peek()
	if err != nil {
		return err
	}
	if format, found := codec.Identify(head); found && (c.codec == nil || format.Codec != c.codec) {
		return &CorruptError{File: c.stored.path, Cause: misnamed(format)}
	}
	if c.codec != nil {
		if err := c.expand(end); err != nil {
			return c.blame(err)
		}
		if head, err = c.peek(); err != nil {
			return err
		}
		if format, found := codec.Identify(head); found {
			cause := fmt.Errorf("inside the %s compression the file is %s, not text: %s", c.codec.Name, format.Description, remedy(format))
			return &CorruptError{File: c.stored.path, Cause: cause}
		}
	}
	if marked := markedEncoding(head); marked != nil {
		c.text, c.recoded = marked.NewDecoder().Reader(c.text), true
	} else {
		c.unmarked = unmarkedEncoding(head)
	}
	return nil
}

func (c *content) expand(end int64) error {
	if c.codec == codec.Bzip2 {
		c.blocks = bzip2.NewRangeReader(c.text, 0, end)
		c.text = c.blocks
		return nil
	}
	expander, err := c.codec.NewReader(bufio.NewReaderSize(c.text, int(min(max(end, codec.HeadSize), storedBufferSize))))
	c.text, c.expander = expander, expander
	return err
}

// peek returns the first bytes of c.text, which will give them again.
func (c *content) peek() ([]byte, error) {
	head, err := io.ReadAll(io.LimitReader(c.text, codec.HeadSize))
	if err != nil {
		return nil, c.blame(err)
	}
	if len(head) < codec.HeadSize {
		c.text = bytes.NewReader(head)
	} else {
		c.text = io.MultiReader(bytes.NewReader(head), c.text)
	}
	return head, nil
}

// blame puts a failed read down to the file system or to the file.
func (c *content) blame(err error) error {
	switch {
	case c.stored.failure != nil:
		return c.stored.failure
	case c.codec == nil:
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the %s data is cut off (%w): replace the file with a whole copy", c.codec.Name, err)
	default:
		err = fmt.Errorf("the %s data is damaged (%w): replace the file, or take %s off its name if it is not compressed",
			c.codec.Name, err, c.codec.Suffix)
	}
	return &CorruptError{File: c.stored.path, Offset: c.stored.offset, Cause: err}
}

func (c *content) close() error {
	if c.expander != nil {
		_ = c.expander.Close() // it would only repeat what a read has reported
	}
	return c.stored.file.Close()
}

func misnamed(format codec.Format) error {
	if format.Codec != nil {
		return fmt.Errorf("the file is %s, but its name does not say so: rename it to end in %s", format.Description, format.Codec.Suffix)
	}
	return fmt.Errorf("the file is %s, not text: %s", format.Description, remedy(format))
}

func remedy(format codec.Format) string {
	switch {
	case format.Container:
		return "unpack it first"
	case format == codec.SequenceFile:
		return "read it with mrclient.SequenceFile or, in streaming, -inputformat SequenceFileAsTextInputFormat"
	}
	return "export it as text first"
}
