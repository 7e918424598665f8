package codec

import (
	"slices"
	"strings"
)

// HeadSize is how much of a file Identify looks at.
const HeadSize = 512

const zstdMagic = "\x28\xb5\x2f\xfd"

// Format is a kind of file that is not plain text.
type Format struct {
	// Description finishes the sentence "The file is ...".
	Description string
	// Codec reads the format. It is nil for formats that no codec reads.
	Codec *Codec
	// Container is true of archives and compressed files, which can be
	// unpacked, and false of formats with records of their own.
	Container bool
}

// SequenceFile is the one format with records of its own that jobs can read.
var SequenceFile = Format{Description: "a SequenceFile"}

// Identify recognises a format by the first bytes of a file. Every magic
// number here is long or holds bytes that text does not, so that a line such
// as "ORC,12" or "PK 7" stays text.
func Identify(head []byte) (Format, bool) {
	text := string(head[:min(len(head), HeadSize)])
	at := func(offset int, magics ...string) bool {
		return offset <= len(text) && slices.ContainsFunc(magics, func(magic string) bool {
			return strings.HasPrefix(text[offset:], magic)
		})
	}
	compressed := func(c *Codec) (Format, bool) {
		return Format{Description: "compressed with " + c.Name, Codec: c, Container: true}, true
	}
	container := func(description string) (Format, bool) {
		return Format{Description: description, Container: true}, true
	}
	records := func(description string) (Format, bool) { return Format{Description: description}, true }

	switch {
	case at(0, "\x1f\x8b\x08"):
		return compressed(Gzip)
	case at(0, zstdMagic), at(0, "P*M\x18") && at(12, zstdMagic): // pzstd starts with a frame to skip
		return compressed(Zstd)
	case at(0, "BZh") && at(4, "1AY&SY", "\x17\x72\x45\x38\x50\x90"):
		return compressed(Bzip2)
	case at(0, lz4FrameMagic):
		return compressed(LZ4)
	case at(0, snappyFrameMagic):
		return compressed(Snappy)
	case at(0, "\xfd7zXZ\x00"):
		return container("compressed with xz")
	case at(0, "\x89LZO\x00\r\n\x1a\n"):
		return container("compressed with lzop")
	case at(0, "\x1f\x9d\x90"):
		return container("compressed with Unix compress")
	case at(0, "PK\x03\x04", "PK\x05\x06"):
		return container("a zip archive")
	case at(0, "7z\xbc\xaf\x27\x1c"):
		return container("a 7z archive")
	case at(0, "Rar!\x1a\x07"):
		return container("a rar archive")
	case at(257, "ustar\x0000", "ustar  \x00"):
		return container("a tar archive")
	case at(0, "SEQ\x04", "SEQ\x05", "SEQ\x06"):
		return SequenceFile, true
	case at(0, "PAR1\x15"):
		return records("a Parquet file")
	case at(0, "ORC") && strings.Contains(text[:min(len(text), 16)], "\x00"):
		return records("an ORC file")
	case at(0, "Obj\x01") && strings.Contains(text, "avro."):
		return records("an Avro file")
	}
	return Format{}, false
}
