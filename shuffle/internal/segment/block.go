package segment

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
)

// BlockSize is where a block is closed. A longer record has one to itself.
const BlockSize = 128 << 10

const (
	headerSize  = 9
	formatPlain = 1
	formatS2    = 2
)

// ErrCorrupt marks bytes that are not what was written.
var ErrCorrupt = errors.New("map output is corrupt")

func checksum(block []byte) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli) // cached by the library
	return crc32.Update(crc32.Checksum(block[:5], table), table, block[headerSize:])
}

// seal fills in the header of a block whose payload is in place.
func seal(block []byte, format byte) {
	block[0] = format
	binary.LittleEndian.PutUint32(block[1:], uint32(len(block)-headerSize))
	binary.LittleEndian.PutUint32(block[5:], checksum(block))
}

// blockLength reads a header, of a block that must end within remaining bytes.
func blockLength(header []byte, remaining int64) (int, error) {
	if remaining >= headerSize {
		if length := headerSize + int64(binary.LittleEndian.Uint32(header[1:])); length <= remaining {
			return int(length), nil
		}
	}
	return 0, fmt.Errorf("%w: a block runs past the end of its segment", ErrCorrupt)
}

func verify(block []byte) error {
	if checksum(block) != binary.LittleEndian.Uint32(block[5:]) {
		return fmt.Errorf("%w: a block fails its checksum", ErrCorrupt)
	}
	if block[0] != formatPlain && block[0] != formatS2 {
		return fmt.Errorf("map output has block format %d, which a newer Spindle wrote", block[0])
	}
	return nil
}

// Blocks yields a segment's blocks, each valid until the next call, and then io.EOF.
type Blocks interface {
	Next() ([]byte, error)
}

// Verify checks a whole segment.
func Verify(segment []byte) error {
	for blocks := FromMemory(segment); ; {
		block, err := blocks.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = verify(block)
		}
		if err != nil {
			return err
		}
	}
}

// FromMemory reads a segment that Verify has passed.
func FromMemory(segment []byte) Blocks { return &memoryBlocks{segment} }

type memoryBlocks struct{ rest []byte }

func (m *memoryBlocks) Next() ([]byte, error) {
	if len(m.rest) == 0 {
		return nil, io.EOF
	}
	length, err := blockLength(m.rest, int64(len(m.rest)))
	block := m.rest[:length]
	m.rest = m.rest[length:]
	return block, err
}

// FromStream reads and verifies a segment of the given length.
func FromStream(source io.Reader, length int64) Blocks {
	return &streamBlocks{source: source, remaining: length}
}

type streamBlocks struct {
	source    io.Reader
	remaining int64
	buffer    []byte
	// ahead is the next header, which is read with the block before it to save a call.
	ahead []byte
}

func (s *streamBlocks) Next() ([]byte, error) {
	if s.remaining == 0 {
		return nil, io.EOF
	}
	if s.ahead == nil {
		s.ahead = make([]byte, min(headerSize, s.remaining))
		if err := s.fill(s.ahead); err != nil {
			return nil, err
		}
	}
	length, err := blockLength(s.ahead, s.remaining)
	if err != nil {
		return nil, err
	}
	s.remaining -= int64(length)
	withNext := length + int(min(headerSize, s.remaining))
	s.buffer = slices.Grow(append(s.buffer[:0], s.ahead...), withNext)[:withNext]
	if err := s.fill(s.buffer[headerSize:]); err != nil {
		return nil, err
	}
	s.ahead = s.buffer[length:]
	return s.buffer[:length], verify(s.buffer[:length])
}

func (s *streamBlocks) fill(buffer []byte) error {
	_, err := io.ReadFull(s.source, buffer)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Records returns a verified block's records. If they have to be decompressed,
// they are put in buffer, which is grown as needed.
func Records(block []byte, buffer *[]byte) ([]byte, error) {
	if block[0] == formatPlain {
		return block[headerSize:], nil
	}
	records, err := s2.Decode((*buffer)[:cap(*buffer)], block[headerSize:])
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	*buffer = records
	return records, nil
}
