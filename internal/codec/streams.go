package codec

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/spindle/spindle/internal/codec/bzip2"
)

// A task has one core, so zstd starts no goroutines.
func newZstdReader(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func newZstdWriter(w io.Writer) (io.WriteCloser, error) {
	return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
}

func newBzip2Reader(r io.Reader) (io.ReadCloser, error) {
	return io.NopCloser(bzip2.NewReader(r)), nil
}

// deflateReader goes on to the next zlib stream where the library would stop.
type deflateReader struct {
	stored *bufio.Reader
	stream io.ReadCloser
}

func newDeflateReader(r io.Reader) (io.ReadCloser, error) {
	stored := bufio.NewReader(r)
	if _, err := stored.Peek(1); err != nil {
		return nil, err
	}
	stream, err := zlib.NewReader(stored)
	return &deflateReader{stored: stored, stream: stream}, err
}

func (r *deflateReader) Read(p []byte) (int, error) {
	for {
		n, err := r.stream.Read(p)
		if err != io.EOF {
			return n, err
		}
		if _, err := r.stored.Peek(1); err != nil {
			return n, err
		}
		if err := r.stream.(zlib.Resetter).Reset(r.stored, nil); err != nil || n > 0 {
			return n, err
		}
	}
}

func (r *deflateReader) Close() error { return r.stream.Close() }
