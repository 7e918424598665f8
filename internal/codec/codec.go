// Package codec reads and writes the compressed formats that Hadoop knows,
// and recognises files that are not text.
package codec

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// Codec is one compressed format.
type Codec struct {
	// Name is the short name, such as gzip.
	Name string
	// Class is the name of Hadoop's class for the format.
	Class string
	// Suffix ends the names of files in the format.
	Suffix string
	// Cost is roughly how many bytes of plain text take a map as long as one
	// stored byte of this format, once it is expanded.
	Cost int64

	newReader func(io.Reader) (io.ReadCloser, error)
	newWriter func(io.Writer) (io.WriteCloser, error)
}

const classPrefix = "org.apache.hadoop.io.compress."

// The codecs. Only Bzip2 can be read from the middle, and only it has no writer.
var (
	Gzip = &Codec{
		Name: "gzip", Class: classPrefix + "GzipCodec", Suffix: ".gz", Cost: 5,
		newReader: func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
		newWriter: func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	}
	Zstd = &Codec{
		Name: "zstd", Class: classPrefix + "ZStandardCodec", Suffix: ".zst", Cost: 5,
		newReader: newZstdReader, newWriter: newZstdWriter,
	}
	Deflate = &Codec{
		Name: "deflate", Class: classPrefix + "DefaultCodec", Suffix: ".deflate", Cost: 5,
		newReader: newDeflateReader,
		newWriter: func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil },
	}
	Snappy = &Codec{
		Name: "snappy", Class: classPrefix + "SnappyCodec", Suffix: ".snappy", Cost: 3,
		newReader: newSnappyReader, newWriter: newSnappyWriter,
	}
	LZ4 = &Codec{
		Name: "lz4", Class: classPrefix + "Lz4Codec", Suffix: ".lz4", Cost: 3,
		newReader: newLZ4Reader, newWriter: newLZ4Writer,
	}
	Bzip2 = &Codec{
		Name: "bzip2", Class: classPrefix + "BZip2Codec", Suffix: ".bz2", Cost: 20,
		newReader: newBzip2Reader,
	}
)

var all = []*Codec{Gzip, Zstd, Deflate, Snappy, LZ4, Bzip2}

// ForFile returns the codec that a file's suffix names, in any letter case, or nil.
func ForFile(name string) *Codec {
	suffix := path.Ext(name)
	for _, c := range all {
		if strings.EqualFold(suffix, c.Suffix) {
			return c
		}
	}
	return nil
}

// Named finds a codec by its short name or by Hadoop's class name, with or
// without the package, in any letter case.
func Named(name string) (*Codec, error) {
	class := classPrefix + strings.TrimPrefix(name, classPrefix)
	if strings.EqualFold(class, classPrefix+"DeflateCodec") { // Hadoop's alias of DefaultCodec
		return Deflate, nil
	}
	var names []string
	for _, c := range all {
		if strings.EqualFold(name, c.Name) || strings.EqualFold(class, c.Class) {
			return c, nil
		}
		names = append(names, c.Name)
	}
	return nil, fmt.Errorf("no codec is called %q: use %s, or Hadoop's class name for one of them", name, strings.Join(names, ", "))
}

// NewReader expands r, which may hold several streams joined end to end, or
// no bytes at all. Data that stops short gives io.ErrUnexpectedEOF. Closing
// the reader leaves r open.
func (c *Codec) NewReader(r io.Reader) (io.ReadCloser, error) {
	reader, err := c.newReader(r)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
		return io.NopCloser(strings.NewReader("")), nil
	}
	if err != nil {
		return nil, err
	}
	return reader, nil
}

// NewWriter compresses into w. Close ends the stream and leaves w open.
func (c *Codec) NewWriter(w io.Writer) (io.WriteCloser, error) {
	if c.newWriter == nil {
		return nil, fmt.Errorf("%s can be read but not written: choose another codec, such as %s", c.Name, Zstd.Name)
	}
	return c.newWriter(w)
}
