package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

var writable = []*Codec{Gzip, Zstd, Deflate, Snappy, LZ4}

func compress(t testing.TB, c *Codec, text []byte) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := c.NewWriter(&file)
	if err != nil {
		t.Fatal(err)
	}
	writeAndClose(t, w, text)
	return file.Bytes()
}

func writeAndClose(t testing.TB, w io.WriteCloser, text []byte) {
	t.Helper()
	_, err := w.Write(text)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
}

func expand(c *Codec, file []byte) ([]byte, error) {
	r, err := c.NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func TestJoinedStreamsRoundTrip(t *testing.T) {
	noise := make([]byte, 2*writtenBlockSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	texts := [][]byte{nil, []byte("a"), noise, nil, make([]byte, writtenBlockSize+1), bytes.Repeat([]byte("a line\n"), 50_000)}
	for _, c := range writable {
		var file []byte
		for _, text := range texts {
			file = append(file, compress(t, c, text)...)
		}
		if got, err := expand(c, file); err != nil || !bytes.Equal(got, slices.Concat(texts...)) {
			t.Errorf("%s gave %d bytes, %v", c.Name, len(got), err)
		}
	}
}

func TestNoBytesAreAnEmptyStream(t *testing.T) {
	for _, c := range all {
		if got, err := expand(c, nil); err != nil || len(got) > 0 {
			t.Errorf("%s gave %q, %v", c.Name, got, err)
		}
	}
}

// toolFiles returns text as the formats' own tools write it.
func toolFiles(t *testing.T, text []byte) map[*Codec][]byte {
	var gzipFile, snappyFile, lz4File bytes.Buffer
	named := gzip.NewWriter(&gzipFile)
	named.Name, named.Extra = "a.txt", []byte("BC\x02\x00ab")
	writeAndClose(t, named, text)
	writeAndClose(t, s2.NewWriter(&snappyFile, s2.WriterSnappyCompat()), text)
	framed := lz4.NewWriter(&lz4File)
	if err := framed.Apply(lz4.BlockSizeOption(lz4.Block64Kb)); err != nil {
		t.Fatal(err)
	}
	writeAndClose(t, framed, text)
	return map[*Codec][]byte{Gzip: gzipFile.Bytes(), Snappy: snappyFile.Bytes(), LZ4: lz4File.Bytes()}
}

func TestFilesOfTheFormatsOwnToolsAreRead(t *testing.T) {
	for c, file := range toolFiles(t, []byte("a line\n")) {
		if got, err := expand(c, slices.Concat(file, file)); err != nil || string(got) != "a line\na line\n" {
			t.Errorf("%s gave %q, %v", c.Name, got, err)
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	text := []byte(strings.Repeat("a line of text\n", 20))
	check := func(c *Codec, stream []byte) {
		for cut := 1; cut < len(stream); cut++ {
			if string(stream[:cut]) == snappyFrameMagic {
				continue // a whole, empty stream: the format marks no end
			}
			for _, before := range [][]byte{nil, stream} {
				if got, err := expand(c, slices.Concat(before, stream[:cut])); err == nil {
					t.Errorf("%s cut at %d+%d of %d gave %d bytes", c.Name, len(before), cut, len(stream), len(got))
				}
			}
		}
	}
	for _, c := range writable {
		check(c, compress(t, c, text))
	}
	for c, file := range toolFiles(t, text) {
		check(c, file)
	}
}

func TestABlockMayHoldSeveralChunks(t *testing.T) {
	chunks := slices.Concat(compress(t, Snappy, []byte("one "))[4:], compress(t, Snappy, []byte("two"))[4:])
	block := func(size uint32) []byte { return append(binary.BigEndian.AppendUint32(nil, size), chunks...) }
	if got, err := expand(Snappy, block(7)); err != nil || string(got) != "one two" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := expand(Snappy, block(6)); !errors.Is(err, errChunkOverflows) {
		t.Errorf("a short block gave %v", err)
	}
}

func TestFindingCodecs(t *testing.T) {
	for name, want := range map[string]*Codec{
		"a.gz": Gzip, "A.TXT.GZ": Gzip, "a.Bz2": Bzip2, "a.zst": Zstd, "a.gz.txt": nil, "a.gz/b": nil, "gz": nil,
	} {
		if got := ForFile(name); got != want {
			t.Errorf("ForFile(%q) = %v", name, got)
		}
	}
	for name, want := range map[string]*Codec{
		"zstd": Zstd, "LZ4": LZ4, "SnappyCodec": Snappy, "org.apache.hadoop.io.compress.GzipCodec": Gzip,
		"org.apache.hadoop.io.compress.DefaultCodec": Deflate, "org.apache.hadoop.io.compress.DeflateCodec": Deflate,
		"com.hadoop.compression.lzo.LzoCodec": nil, "": nil,
	} {
		if got, err := Named(name); got != want || (err != nil) != (want == nil) {
			t.Errorf("Named(%q) = %v, %v", name, got, err)
		}
	}
	if _, err := Bzip2.NewWriter(io.Discard); err == nil {
		t.Error("bzip2 has a writer")
	}
}

func TestTextThatStartsLikeAMagicNumberIsText(t *testing.T) {
	for _, text := range []string{
		"", "ORC,12\n", "ORC\n\tx", "PK 7\n", "SEQ\tID\n", "SEQ\x01ID\n", "PAR1,PAR2\n", "BZh9 x\n", "Obj\x01id\n", "Rar!\n",
		strings.Repeat("x", 256) + "mustard  \n",
	} {
		if format, found := Identify([]byte(text)); found {
			t.Errorf("%q is taken to be %s", text, format.Description)
		}
	}
}

func FuzzHadoopFraming(f *testing.F) {
	f.Add(compress(f, Snappy, []byte("a line\na line\na line\n")))
	f.Add(compress(f, LZ4, []byte("a line\na line\na line\n")))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, c := range []*Codec{Snappy, LZ4} {
			if got, _ := expand(c, data); len(got) > maxExpansion*len(data) && !bytes.HasPrefix(data, []byte(snappyFrameMagic)) {
				t.Errorf("%s made %d bytes of %d", c.Name, len(got), len(data))
			}
			if got, err := expand(c, compress(t, c, data)); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%s gave %q, %v", c.Name, got, err)
			}
		}
	})
}
