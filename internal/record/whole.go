package record

import (
	"math"
	"slices"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

// Whole reads a file as one record.
type Whole struct {
	section
	size, limit int64
	data        []byte
	done        bool
	err         error
}

// OpenWhole starts to read a range of a Whole layout.
func OpenWhole(fsys vfs.FS, c *conf.Conf, r Range) (*Whole, error) {
	s, err := openSection(fsys, r, true)
	return &Whole{section: s, size: r.Length, limit: min(conf.MaxRecordSize.Get(c), math.MaxInt64-1), done: r.Offset > 0}, err
}

// Next returns the file's bytes, once. After false, see Err.
func (w *Whole) Next() ([]byte, bool) {
	if w.done {
		return nil, false
	}
	w.done = true
	w.data, w.err = w.readAll()
	return w.data, w.err == nil
}

func (w *Whole) readAll() ([]byte, error) {
	if w.content.codec == nil && w.size > w.limit {
		return nil, w.corrupt(0, tooLong(w.limit))
	}
	var data []byte
	for room := min(w.size, w.limit) + 1; room > 0; room = min(int64(len(data)), w.limit+1-int64(len(data))) {
		data = slices.Grow(data, int(room))
		n, err := w.fill(data[len(data):][:room])
		if data = data[:len(data)+n]; err != nil || int64(n) < room {
			return data, err
		}
	}
	return nil, w.corrupt(0, tooLong(w.limit))
}

// Offset is always 0.
func (w *Whole) Offset() int64 { return 0 }

// Raw is the record last read.
func (w *Whole) Raw() string { return string(w.data) }

// Err is why Next last returned false, or nil at the end.
func (w *Whole) Err() error { return w.err }
