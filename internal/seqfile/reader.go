package seqfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/vfs"
	"github.com/spindle/spindle/internal/writable"
)

const (
	bufferSize = 64 << 10
	// blockSlack is what a block's stream may hold besides one longest record.
	blockSlack = 64 << 20
)

var errCutOff = errors.New("the SequenceFile is cut off: replace it with a whole copy")

// Reader reads the records of one range: those after each mark that starts in
// it and, at offset 0, those before the first mark.
type Reader struct {
	// Header is zero for a file of no bytes, which has no records.
	Header Header

	stored storedFile
	in     *bufio.Reader
	mark   []byte
	// offset is that of the current record or block, and end the range's.
	offset, end int64
	maxRecord   int64
	done        bool
	err         error

	expander *codec.Expander
	// large holds what does not fit in's buffer, and value an expanded value.
	large, value []byte
	// unread is what remains of block, in which left records are.
	block, unread [streamCount][]byte
	left          int64
}

// storedFile tells the file system's failure from the file's.
type storedFile struct {
	path             vfs.Path
	file             io.ReadSeekCloser
	offset, consumed int64
	failure          error
}

func (f *storedFile) Read(p []byte) (int, error) {
	n, err := f.file.Read(p)
	f.offset, f.consumed = f.offset+int64(n), f.consumed+int64(n)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
		f.failure = err
	}
	return n, err
}

// NewReader starts on a range of file; Close it even after an error. It refuses a
// record whose key and value have more than maxRecord bytes.
func NewReader(file io.ReadSeekCloser, within record.Range, maxRecord int64) (*Reader, error) {
	r := &Reader{
		stored:    storedFile{path: within.File, file: file},
		end:       within.Offset + min(within.Length, math.MaxInt64-within.Offset),
		maxRecord: min(maxRecord, math.MaxInt32),
	}
	r.in = bufio.NewReaderSize(&r.stored, bufferSize)
	r.stop(r.start(within.Offset))
	return r, r.err
}

func (r *Reader) start(offset int64) (err error) {
	if r.atEnd() {
		return nil
	}
	if r.Header, err = readHeader(r.in); err != nil {
		return err
	}
	if r.mark = r.Header.mark(); r.Header.Codec != nil {
		r.expander = r.Header.Codec.NewExpander()
	}
	if offset > r.position() {
		if r.stored.offset, r.stored.failure = r.stored.file.Seek(offset, io.SeekStart); r.stored.failure != nil {
			return r.stored.failure
		}
		r.in.Reset(&r.stored)
	}
	if offset > 0 {
		r.findMark()
	}
	return nil
}

func (r *Reader) position() int64 { return r.stored.offset - int64(r.in.Buffered()) }

func (r *Reader) atEnd() bool {
	_, err := r.in.Peek(1)
	r.done = r.done || err != nil
	return r.done
}

// findMark stops before the next mark, or finds that the range has none.
func (r *Reader) findMark() {
	for r.position() < r.end {
		window, err := r.in.Peek(bufferSize)
		if i := bytes.Index(window, r.mark); i >= 0 {
			_, _ = r.in.Discard(i) // which is buffered
			return
		}
		if err != nil {
			break
		}
		_, _ = r.in.Discard(len(window) - markSize + 1)
	}
	r.done = true
}

// stop ends the reading if err is one, or the file system has failed.
func (r *Reader) stop(err error) {
	switch {
	case r.stored.failure != nil:
		r.err = fmt.Errorf("reading %s: %w", r.stored.path.Display(), r.stored.failure)
	case isEnd(err):
		r.err = r.Corrupt(errCutOff)
	case err != nil:
		r.err = r.Corrupt(err)
	}
	r.done = r.done || r.err != nil
}

// Corrupt blames the current record.
func (r *Reader) Corrupt(cause error) error {
	return &record.CorruptError{File: r.stored.path, Offset: r.offset, Cause: cause}
}

// Next returns a record, which is valid until the next call.
func (r *Reader) Next() (key, value []byte, ok bool) {
	if r.done {
		return nil, nil, false
	}
	var err error
	if r.Header.Blocks {
		key, value, err = r.nextInBlock()
	} else {
		key, value, err = r.nextRecord()
	}
	if err != nil || r.done {
		r.stop(err)
	}
	return key, value, !r.done
}

// passMark checks a mark even if it is another range's, since that range's
// reader would take a damaged one for data and miss the records after it.
func (r *Reader) passMark() error {
	mark, err := r.take(int64(markSize))
	if err == nil && !bytes.Equal(mark, r.mark) {
		return damaged("a sync mark is not the header's")
	}
	r.done = r.offset >= r.end
	return err
}

func (r *Reader) nextRecord() (key, value []byte, err error) {
	for {
		r.offset = r.position()
		if next, _ := r.in.Peek(len(escape)); string(next) != escape {
			break
		}
		if err := r.passMark(); err != nil || r.done {
			return nil, nil, err
		}
	}
	if r.atEnd() {
		return nil, nil, nil
	}
	lengths, err := r.take(8)
	if err != nil {
		return nil, nil, err
	}
	length, keyLength := int64(int32(binary.BigEndian.Uint32(lengths))), int64(binary.BigEndian.Uint32(lengths[4:]))
	switch {
	case keyLength > length:
		return nil, nil, damaged("a record of %d bytes claims a key of %d", length, keyLength)
	case keyLength > r.maxRecord, length > r.maxRecord && (r.expander == nil || length > storedLimit(r.maxRecord)):
		return nil, nil, r.tooLong()
	}
	both, err := r.take(length)
	if err != nil {
		return nil, nil, err
	}
	if key, value = both[:keyLength], both[keyLength:]; r.expander == nil {
		return key, value, nil
	}
	r.value, err = r.expand(r.value, value, r.maxRecord-keyLength)
	return key, r.value, err
}

// storedLimit allows for data that grows when it is compressed.
func storedLimit(plain int64) int64 { return plain + plain/4 + 1<<10 }

func (r *Reader) nextInBlock() (key, value []byte, err error) {
	for r.left == 0 {
		if slices.ContainsFunc(r.unread[:], func(rest []byte) bool { return len(rest) > 0 }) {
			return nil, nil, damaged("a block holds more than its count of records")
		}
		if r.offset = r.position(); r.atEnd() {
			return nil, nil, nil
		}
		if err := r.passMark(); err != nil || r.done {
			return nil, nil, err
		}
		if err := r.readBlock(); err != nil {
			return nil, nil, err
		}
	}
	r.left--
	key, keyErr := r.cut(keyLengths, keys)
	value, valueErr := r.cut(valueLengths, values)
	if int64(len(key)+len(value)) > r.maxRecord {
		return nil, nil, r.tooLong()
	}
	return key, value, cmp.Or(keyErr, valueErr)
}

func (r *Reader) readBlock() (err error) {
	if r.left, err = writable.ReadVLong(r.in); err != nil {
		return err
	}
	if r.left < 0 {
		return damaged("a block claims %d records", r.left)
	}
	limit := r.maxRecord + blockSlack
	for i := range r.block {
		length, err := writable.ReadVLong(r.in)
		switch {
		case err != nil:
			return err
		case length < 0:
			return damaged("a block claims %d bytes", length)
		case length > storedLimit(limit):
			return r.tooLong()
		}
		stored, err := r.take(length)
		if err != nil {
			return err
		}
		if r.block[i], err = r.expand(r.block[i], stored, limit); err != nil {
			return err
		}
	}
	r.unread = r.block
	return nil
}

func (r *Reader) cut(lengths, data int) ([]byte, error) {
	length, rest, ok := writable.CutVLong(r.unread[lengths])
	if !ok || length < 0 || length > int64(len(r.unread[data])) {
		return nil, damaged("a block's lengths do not match its data")
	}
	item := r.unread[data][:length]
	r.unread[lengths], r.unread[data] = rest, r.unread[data][length:]
	return item, nil
}

func (r *Reader) expand(room, stored []byte, limit int64) ([]byte, error) {
	plain, err := r.expander.Expand(room, stored, limit)
	switch {
	case err == nil:
		return plain, nil
	case errors.Is(err, codec.ErrTooLong):
		return nil, r.tooLong()
	}
	return nil, damaged("its %s data cannot be expanded (%w)", r.Header.Codec.Name, err)
}

func (r *Reader) tooLong() error {
	return fmt.Errorf("a record is longer than %d bytes, or its length is damaged: raise %s", r.maxRecord, conf.MaxRecordSize.Name())
}

// take returns the next bytes, which are valid until in is read again. Memory
// grows with what the file holds, and not with what a length claims.
func (r *Reader) take(length int64) ([]byte, error) {
	if length <= bufferSize {
		data, err := r.in.Peek(int(length))
		_, _ = r.in.Discard(len(data)) // which is buffered
		return data, err
	}
	large := bytes.NewBuffer(r.large[:0])
	_, err := io.CopyN(large, r.in, length)
	r.large = large.Bytes()
	return r.large, err
}

// Offset is where the current record starts or, if it is in a block, that block.
func (r *Reader) Offset() int64 { return r.offset }

// Consumed is how many stored bytes have been read.
func (r *Reader) Consumed() int64 { return r.stored.consumed }

// Err says why Next stopped, if not at the range's end.
func (r *Reader) Err() error { return r.err }

// Close closes the file.
func (r *Reader) Close() error { return r.stored.file.Close() }
