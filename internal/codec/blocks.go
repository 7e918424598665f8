package codec

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// Hadoop frames snappy and lz4 alike. A file is a row of blocks. A block is
// its expanded size and then as many chunks as fill it, each a stored size and
// bare compressed bytes. Sizes are 32 bits, big-endian. There is no checksum.
const (
	// writtenBlockSize fits Hadoop's 256 KiB buffers even when it does not shrink.
	writtenBlockSize = 192 << 10
	// maxChunkSize keeps a damaged size from taking a task's memory.
	maxChunkSize = 64 << 20
	// maxExpansion is lz4's greatest ratio; snappy's is lower.
	maxExpansion = 255
)

// The formats' own tools write these frames in place of Hadoop's.
const (
	snappyFrameMagic = "\xff\x06\x00\x00sNaPpY"
	lz4FrameMagic    = "\x04\x22\x4d\x18"
)

var errChunkOverflows = errors.New("a chunk is larger than its block")

func newSnappyReader(r io.Reader) (io.ReadCloser, error) {
	stored := bufio.NewReader(r)
	if startsWith(stored, snappyFrameMagic) {
		return io.NopCloser(s2.NewReader(stored, s2.ReaderMaxBlockSize(64<<10))), nil
	}
	return io.NopCloser(&blockReader{stored: stored, expand: expandSnappy}), nil
}

func newLZ4Reader(r io.Reader) (io.ReadCloser, error) {
	stored := bufio.NewReader(r)
	if startsWith(stored, lz4FrameMagic) {
		return io.NopCloser(lz4.NewReader(stored)), nil
	}
	return io.NopCloser(&blockReader{stored: stored, expand: lz4.UncompressBlock}), nil
}

// startsWith leaves a failure to the read that follows.
func startsWith(r *bufio.Reader, magic string) bool {
	head, _ := r.Peek(len(magic))
	return string(head) == magic
}

func expandSnappy(chunk, room []byte) (int, error) {
	size, err := s2.DecodedLen(chunk)
	if err != nil {
		return 0, err
	}
	if size > len(room) {
		return 0, errChunkOverflows
	}
	_, err = s2.Decode(room, chunk)
	return size, err
}

type blockReader struct {
	stored io.Reader
	expand func(chunk, room []byte) (int, error)

	missing int64 // bytes of the current block that later chunks hold
	size    [4]byte
	chunk   []byte
	room    []byte
	unread  []byte // the end of room
	err     error
}

func (r *blockReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		if r.missing == 0 {
			r.missing, r.err = r.readSize()
		} else if r.err = r.readChunk(); errors.Is(r.err, io.EOF) {
			r.err = io.ErrUnexpectedEOF
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *blockReader) readSize() (int64, error) {
	r.size = [4]byte{}
	_, err := io.ReadFull(r.stored, r.size[:])
	return int64(binary.BigEndian.Uint32(r.size[:])), err
}

func (r *blockReader) readChunk() error {
	size, err := r.readSize()
	if err != nil {
		return err
	}
	if size > maxChunkSize {
		return fmt.Errorf("a chunk claims %d bytes, and Hadoop's framing is read up to %d", size, maxChunkSize)
	}
	r.chunk = resize(r.chunk, int(size))
	if _, err := io.ReadFull(r.stored, r.chunk); err != nil {
		return err
	}
	r.room = resize(r.room, int(min(r.missing, size*maxExpansion, maxChunkSize)))
	n, err := r.expand(r.chunk, r.room)
	if err != nil {
		return err
	}
	r.unread = r.room[:n]
	r.missing -= int64(n)
	return nil
}

func resize(buffer []byte, size int) []byte { return slices.Grow(buffer[:0], size)[:size] }

func newSnappyWriter(w io.Writer) (io.WriteCloser, error) {
	return &blockWriter{
		stored: w,
		frame:  make([]byte, frameHeaderSize+s2.MaxEncodedLen(writtenBlockSize)),
		shrink: func(block, room []byte) (int, error) { return len(s2.EncodeSnappy(room, block)), nil },
	}, nil
}

func newLZ4Writer(w io.Writer) (io.WriteCloser, error) {
	return &blockWriter{
		stored: w,
		frame:  make([]byte, frameHeaderSize+lz4.CompressBlockBound(writtenBlockSize)),
		shrink: new(lz4.Compressor).CompressBlock,
	}, nil
}

// frameHeaderSize is the size of a block and of its only chunk.
const frameHeaderSize = 8

type blockWriter struct {
	stored  io.Writer
	shrink  func(block, room []byte) (int, error)
	block   []byte
	frame   []byte
	started bool
	err     error
}

func (w *blockWriter) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) && w.err == nil {
		n := min(len(p)-written, writtenBlockSize-len(w.block))
		w.block = append(w.block, p[written:written+n]...)
		written += n
		if len(w.block) == writtenBlockSize {
			w.err = w.flush()
		}
	}
	return written, w.err
}

// Close writes an empty block for an empty stream, as Hadoop does.
func (w *blockWriter) Close() error {
	if w.err == nil && (len(w.block) > 0 || !w.started) {
		w.err = w.flush()
	}
	return w.err
}

func (w *blockWriter) flush() error {
	frame := binary.BigEndian.AppendUint32(w.frame[:0], uint32(len(w.block)))
	if len(w.block) > 0 {
		n, err := w.shrink(w.block, w.frame[frameHeaderSize:])
		if err != nil {
			return err
		}
		frame = binary.BigEndian.AppendUint32(frame, uint32(n))[:frameHeaderSize+n]
	}
	w.block, w.started = w.block[:0], true
	_, err := w.stored.Write(frame)
	return err
}
