// Package seqfile reads and writes Hadoop's SequenceFiles, as serialised keys
// and values.
//
// After its header a file holds records, with a sync mark now and then, by which
// a reader finds its place from any offset:
//
//	mark    -1, then the header's 16 sync bytes
//	record  length of both, length of the key, key, value (which may be compressed)
//
// Those numbers have 32 bits. A block-compressed file holds blocks instead, in
// which every number is a VInt:
//
//	block   mark, count of records, and four compressed streams, each after its
//	        length: the keys' lengths, the keys, the values' lengths, the values
package seqfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/writable"
)

const (
	magic   = "SEQ"
	version = 6
	// escape starts a mark, where a record would have its length.
	escape   = "\xff\xff\xff\xff"
	syncSize = 16
	markSize = len(escape) + syncSize

	maxClassName = 1 << 10
	maxMetadata  = 16 << 20
)

// Header says what a file holds.
type Header struct {
	// KeyClass and ValueClass are Java's names.
	KeyClass, ValueClass string
	// Codec is nil if nothing is compressed.
	Codec *codec.Codec
	// Blocks says that Codec compresses blocks of records, and not each value.
	Blocks bool
	// Sync must not occur in the file's data.
	Sync [syncSize]byte
}

func (h Header) mark() []byte { return append([]byte(escape), h.Sync[:]...) }

func (h Header) encode() []byte {
	encoded := writable.AppendText(writable.AppendText(append([]byte(magic), version), h.KeyClass), h.ValueClass)
	switch {
	case h.Codec == nil:
		encoded = append(encoded, 0, 0)
	case h.Blocks:
		encoded = writable.AppendText(append(encoded, 1, 1), h.Codec.Class)
	default:
		encoded = writable.AppendText(append(encoded, 1, 0), h.Codec.Class)
	}
	return append(binary.BigEndian.AppendUint32(encoded, 0), h.Sync[:]...) // with no metadata
}

func readHeader(in *bufio.Reader) (h Header, err error) {
	head, _ := in.Peek(codec.HeadSize) // the file system's failure is remembered
	if err := checkMagic(head); err != nil {
		return h, err
	}
	_, _ = in.Discard(len(magic) + 1)
	if h.KeyClass, err = writable.ReadText(in, maxClassName); err != nil {
		return h, damagedHeader(err)
	}
	if h.ValueClass, err = writable.ReadText(in, maxClassName); err != nil {
		return h, damagedHeader(err)
	}
	var flags struct{ Compressed, Blocks uint8 }
	if err := binary.Read(in, binary.BigEndian, &flags); err != nil {
		return h, damagedHeader(err)
	}
	if h.Blocks = flags.Blocks == 1; flags.Compressed > 1 || flags.Blocks > flags.Compressed {
		return h, damagedHeader(errors.New("its kind of compression is unknown"))
	}
	if flags.Compressed == 1 {
		class, err := writable.ReadText(in, maxClassName)
		if err != nil {
			return h, damagedHeader(err)
		}
		if h.Codec, err = codec.Named(class); err != nil {
			return h, fmt.Errorf("the SequenceFile cannot be expanded, since %w", err)
		}
	}
	if err = skipMetadata(in); err == nil {
		_, err = io.ReadFull(in, h.Sync[:])
	}
	return h, damagedHeader(err)
}

func checkMagic(head []byte) error {
	if rest, found := strings.CutPrefix(string(head), magic); found && rest != "" && rest[0] <= version {
		if rest[0] < version {
			return fmt.Errorf("the SequenceFile has version %d, and only %d is read: copy its records with a later Hadoop", rest[0], version)
		}
		return nil
	}
	if format, found := codec.Identify(head); found {
		return fmt.Errorf("the file is %s, not a SequenceFile", format.Description)
	}
	return fmt.Errorf("the file is not a SequenceFile: it starts with %.20q, where one starts with %s", head, magic)
}

func skipMetadata(in *bufio.Reader) error {
	var pairs uint32
	if err := binary.Read(in, binary.BigEndian, &pairs); err != nil {
		return err
	}
	room := int64(maxMetadata)
	for range 2 * int64(pairs) {
		length, err := writable.ReadVLong(in)
		if err != nil {
			return err
		}
		if length < 0 || length >= room {
			return fmt.Errorf("its metadata is longer than %d bytes", maxMetadata)
		}
		room -= length + 1
		if _, err := in.Discard(int(length)); err != nil {
			return err
		}
	}
	return nil
}

func damagedHeader(err error) error {
	if err == nil || isEnd(err) {
		return err
	}
	return damaged("its header cannot be read (%w)", err)
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the SequenceFile is damaged: "+format, args...)
}

// isEnd does not unwrap, since a stream that stops short within a whole file is damage.
func isEnd(err error) bool { return err == io.EOF || err == io.ErrUnexpectedEOF } //nolint:errorlint // see above
