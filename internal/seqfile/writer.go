package seqfile

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/writable"
)

const (
	// markInterval is a sixth of Hadoop's, which gives samples of a file more
	// places to start, for a thousandth of its size.
	markInterval = 16 << 10
	// maxWritten keeps a record, or a block with a record added, within Java's int.
	maxWritten = 1000 << 20
)

// The streams of a block.
const (
	keyLengths = iota
	keys
	valueLengths
	values
	streamCount
)

// Writer writes one file.
type Writer struct {
	out        io.Writer
	mark       []byte
	compressor *codec.Compressor
	// blockSize is 0 unless blocks are compressed.
	blockSize int
	block     [streamCount][]byte
	records   int64
	sinceMark int
	scratch   []byte
}

// NewWriter writes the header to out, which should buffer. The compressor is
// of the header's codec, or nil like it, and may serve other writers too. If
// the header asks for blocks, each gathers blockSize bytes of keys and values.
func NewWriter(out io.Writer, h Header, compressor *codec.Compressor, blockSize int64) (*Writer, error) {
	w := &Writer{out: out, mark: h.mark(), compressor: compressor}
	if h.Blocks {
		w.blockSize = int(min(max(blockSize, 1), maxWritten))
	}
	_, err := out.Write(h.encode())
	return w, err
}

// Write adds a record.
func (w *Writer) Write(key, value []byte) (err error) {
	if size := len(key) + len(value); size > maxWritten {
		return fmt.Errorf("a record has %d bytes, and a SequenceFile's may have %d", size, maxWritten)
	}
	if w.blockSize > 0 {
		return w.addToBlock(key, value)
	}
	if w.compressor != nil {
		if value, err = w.compressor.Compress(value); err != nil {
			return err
		}
	}
	entry := w.scratch[:0]
	if w.sinceMark >= markInterval {
		entry, w.sinceMark = append(entry, w.mark...), 0
	}
	entry = binary.BigEndian.AppendUint32(entry, uint32(len(key)+len(value)))
	entry = binary.BigEndian.AppendUint32(entry, uint32(len(key)))
	w.scratch = append(append(entry, key...), value...)
	w.sinceMark += len(w.scratch)
	_, err = w.out.Write(w.scratch)
	return err
}

func (w *Writer) addToBlock(key, value []byte) error {
	b := &w.block
	b[keyLengths], b[keys] = writable.AppendVLong(b[keyLengths], int64(len(key))), append(b[keys], key...)
	b[valueLengths], b[values] = writable.AppendVLong(b[valueLengths], int64(len(value))), append(b[values], value...)
	// The count ends a block of records that have no bytes.
	if w.records++; len(b[keys])+len(b[values]) < w.blockSize && w.records < int64(w.blockSize) {
		return nil
	}
	return w.Flush()
}

// Flush writes the records that wait for their block to fill. It must follow
// the last Write.
func (w *Writer) Flush() error {
	if w.records == 0 {
		return nil
	}
	w.scratch = writable.AppendVLong(append(w.scratch[:0], w.mark...), w.records)
	for i, plain := range w.block {
		stored, err := w.compressor.Compress(plain)
		if err != nil {
			return err
		}
		w.scratch, w.block[i] = writable.AppendBytes(w.scratch, stored), plain[:0]
	}
	w.records = 0
	_, err := w.out.Write(w.scratch)
	return err
}
