package record

import (
	"fmt"
	"unsafe"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

// Fixed reads the records of one length that start in a Range.
type Fixed struct {
	section
	length int
	// text is what has been read and not yet returned. It starts at next.
	text, last string
	next       int64
	drained    bool
	readErr    error // counts once text is used up
	err        error
}

// CheckLength refuses a length that OpenFixed cannot read.
func CheckLength(c *conf.Conf, length int) error {
	if length < 1 {
		return fmt.Errorf("fixed-length records cannot have %d bytes: give their length, or set %s", length, conf.FixedRecordLength.Name())
	}
	if limit := conf.MaxRecordSize.Get(c); int64(length) > limit {
		return tooLong(limit)
	}
	return nil
}

// OpenFixed starts to read a range of a Binary layout.
func OpenFixed(fsys vfs.FS, r Range, length int) (*Fixed, error) {
	gap := (int64(length) - r.Offset%int64(length)) % int64(length)
	r.Offset, r.Length = r.Offset+gap, max(r.Length-gap, 0)
	s, err := openSection(fsys, r, false)
	return &Fixed{section: s, length: length, next: s.start}, err
}

// Next returns the next record, which is safe to keep. After false, see Err.
func (f *Fixed) Next() (string, bool) {
	if len(f.text) < f.length && !f.refill() {
		return "", false
	}
	f.take(f.length)
	return f.last, true
}

func (f *Fixed) take(n int) {
	f.last, f.text = f.text[:n], f.text[n:]
	f.next += int64(n)
}

// refill reads whole records, so only the file's end can leave part of one.
func (f *Fixed) refill() bool {
	if !f.drained && f.next < f.end {
		records := (int(min(f.end-f.next, int64(bufferSize)))-1)/f.length + 1
		buffer := make([]byte, records*f.length)
		var n int
		n, f.readErr = f.fill(buffer)
		f.text, f.drained = unsafe.String(unsafe.SliceData(buffer), n), n < len(buffer) || f.readErr != nil
		if n >= f.length {
			return true
		}
	}
	if f.err = f.readErr; f.err == nil && f.text != "" {
		f.take(len(f.text))
		partial := f.corrupt(f.Offset(), fmt.Errorf("the last record has %d bytes, not %d: "+
			"the file is cut off, or the length is wrong (line ends and a byte-order mark count too)", len(f.last), f.length))
		partial.Skippable, f.err = true, partial
	}
	return false
}

// Offset is where the record last read starts.
func (f *Fixed) Offset() int64 { return f.next - int64(len(f.last)) }

// Raw is the record last read.
func (f *Fixed) Raw() string { return f.last }

// Err is why Next last returned false, or nil at the end.
func (f *Fixed) Err() error { return f.err }
