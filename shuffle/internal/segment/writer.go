package segment

import (
	"io"

	"github.com/klauspost/compress/s2"
)

// Writer writes segments one after another. Its first error sticks, and Flush
// returns it.
type Writer struct {
	out      io.Writer
	compress bool
	// pending holds closed blocks, and then the open one from blockStart on.
	pending    []byte
	blockStart int
	packed     []byte
	current    Extent
	records    int64
	err        error
}

// NewWriter starts the first segment at offset 0 of out.
func NewWriter(out io.Writer, compress bool) *Writer {
	return &Writer{out: out, compress: compress, pending: make([]byte, headerSize)}
}

// Add appends a record.
func (w *Writer) Add(key, value []byte) {
	w.pending = AppendRecord(w.pending, key, value)
	w.added()
}

// AddEncoded appends what AppendRecord made.
func (w *Writer) AddEncoded(record []byte) {
	w.pending = append(w.pending, record...)
	w.added()
}

func (w *Writer) added() {
	w.records++
	if len(w.pending)-w.blockStart >= BlockSize {
		w.closeBlock()
	}
}

// EndSegment closes the current segment and says where it lies.
func (w *Writer) EndSegment() Extent {
	w.closeBlock()
	ended := w.current
	w.current = Extent{Offset: ended.Offset + ended.Length}
	return ended
}

// Records counts all that has been added.
func (w *Writer) Records() int64 { return w.records }

// Err is the first error of writing.
func (w *Writer) Err() error { return w.err }

// Flush writes what ended segments still have in memory.
func (w *Writer) Flush() error {
	if w.err == nil && w.blockStart > 0 {
		_, w.err = w.out.Write(w.pending[:w.blockStart])
	}
	w.pending, w.blockStart = w.pending[:headerSize], 0
	return w.err
}

func (w *Writer) closeBlock() {
	payloadStart := w.blockStart + headerSize
	payload := w.pending[payloadStart:]
	if len(payload) == 0 {
		return
	}
	format := byte(formatPlain)
	if w.compress {
		if w.packed = s2.Encode(w.packed[:cap(w.packed)], payload); len(w.packed) < len(payload) {
			w.pending, format = append(w.pending[:payloadStart], w.packed...), formatS2
		}
	}
	seal(w.pending[w.blockStart:], format)
	w.current.RawLength += int64(headerSize + len(payload))
	w.current.Length += int64(len(w.pending) - w.blockStart)
	w.blockStart = len(w.pending)
	w.pending = append(w.pending, make([]byte, headerSize)...)
	if w.blockStart >= 2*BlockSize {
		_ = w.Flush() // the error sticks
	}
}
