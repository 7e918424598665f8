package record

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/codec/bzip2/bzip2test"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

func TestWordCountsMatchHadoops(t *testing.T) {
	confs, err := filepath.Glob("../../integration/testdata/cases/*/conf")
	if err != nil || len(confs) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	for _, confFile := range confs {
		folder, err := filepath.Abs(filepath.Dir(confFile))
		must(t, err)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			pairs, err := os.ReadFile(confFile)
			must(t, err)
			lines, err := readInput(configure(t, strings.Fields(string(pairs))...), vfs.LocalPath(folder).Join("in"))
			must(t, err)
			counts := map[string]int{}
			for word := range strings.FieldsFuncSeq(strings.Join(lines, "\n"), func(r rune) bool { return strings.ContainsRune(" \t\n\r\f", r) }) {
				counts[word]++
			}
			var got []string
			for word, count := range counts {
				got = append(got, fmt.Sprintf("%s\t%d", word, count))
			}
			want, err := readInput(conf.New(), vfs.LocalPath(folder).Join("want"))
			must(t, err)
			slices.Sort(got)
			if slices.Sort(want); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

// tinyBzip2 gives text many blocks and a few streams.
func tinyBzip2(random *rand.Rand, text string) string {
	var file []byte
	for text != "" {
		var pieces [][]byte
		for range random.IntN(5) {
			n := min(len(text), 1+random.IntN(20))
			pieces, text = append(pieces, []byte(text[:n])), text[n:]
		}
		file = append(file, bzip2test.Stream(pieces...)...)
	}
	return string(file)
}

func TestNoCodecEncodingOrSplitSizeChangesTheRecords(t *testing.T) {
	random, folder := rand.New(rand.NewPCG(3, 4)), t.TempDir()
	codecs := []*codec.Codec{nil, nil, nil, codec.Bzip2, codec.Bzip2, codec.Bzip2, codec.Gzip, codec.Zstd, codec.Deflate, codec.Snappy, codec.LZ4}
	encodings := []encoding.Encoding{
		encoding.Nop, encoding.Nop, encoding.Nop, unicode.UTF8BOM, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	}
	for range 200 {
		var text string
		for range 1 + random.IntN(40) {
			text += []string{"a", "é", "😀", "#", "#", "#>", "\n", "\r", "\r\n"}[random.IntN(9)]
		}
		delimiter := []string{"", "", "#", "#>", "##"}[random.IntN(5)]
		want := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
		if delimiter != "" {
			want = strings.Split(text, delimiter)
		}
		if want[len(want)-1] == "" {
			want = want[:len(want)-1]
		}

		data, err := encodings[random.IntN(len(encodings))].NewEncoder().String(text)
		must(t, err)
		name := "text"
		switch c := codecs[random.IntN(len(codecs))]; c {
		case nil:
		case codec.Bzip2:
			name, data = name+c.Suffix, tinyBzip2(random, data)
		default:
			name, data = name+strings.ToUpper(c.Suffix), compress(t, c, data)
		}
		file, c := writeFile(t, folder, name, data), conf.New()
		conf.RecordDelimiter.Set(c, delimiter)

		// The ranges are cut with no regard for the file's kind.
		var got []string
		size := int64(1 + random.IntN(len(data)/2+1))
		for offset := int64(0); offset < int64(len(data)); offset += size {
			lines, err := readRange(vfs.New(c), c, Range{File: file, Offset: offset, Length: size})
			must(t, err)
			got = append(got, lines...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s of %q, delimiter %q, in ranges of %d: got %q, want %q", name, text, delimiter, size, got, want)
		}
	}
}

func TestAShortRangeReadsLittleAndGivesHadoopsKeys(t *testing.T) {
	c := conf.New()
	file := writeFile(t, t.TempDir(), "text", strings.Repeat("caf\xe9 bar\r\n", 100_000))
	lines, err := OpenLines(vfs.New(c), c, Range{File: file, Offset: 5000, Length: 20})
	must(t, err)
	defer lines.Close()
	var got []string
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		got = append(got, fmt.Sprint(lines.Offset(), " ", line))
	}
	if want := []string{"5010 caf\xe9 bar", "5020 caf\xe9 bar"}; !slices.Equal(got, want) || lines.Consumed() < 30 || lines.Consumed() > 2000 {
		t.Errorf("got %q from %d bytes, want %q", got, lines.Consumed(), want)
	}
}

func TestALongRecordIsRefusedWithItsPlace(t *testing.T) {
	file := writeFile(t, t.TempDir(), "text", "ok\n"+strings.Repeat("x", 1025)+"\n")
	_, err := readInput(configure(t, conf.MaxRecordSize.Name()+"=1k"), file)
	wantCorrupt(t, err, file, "byte 3:", "1024 bytes", conf.MaxRecordSize.Name())
	_, err = readInput(configure(t, conf.MaxRecordSize.Name()+"=1025"), file)
	must(t, err)
}

func numberedLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %d of a text in which lines are as long as this\n", i*i)
	}
	return text.String()
}

func TestFilesThatAreNotTextAreRefusedByCause(t *testing.T) {
	var tarFile, zipFile bytes.Buffer
	tarWriter, zipWriter := tar.NewWriter(&tarFile), zip.NewWriter(&zipFile)
	_, err := zipWriter.Create("a.txt")
	must(t, errors.Join(err, zipWriter.Close(), tarWriter.WriteHeader(&tar.Header{Name: "a.txt"}), tarWriter.Close()))
	text := numberedLines(2000)
	gzipped := compress(t, codec.Gzip, text)

	for name, test := range map[string]struct{ data, want string }{
		"cut.gz":     {gzipped[:len(gzipped)/2], "gzip data is cut off"},
		"stub.gz":    {gzipped[:5], "gzip data is cut off"},
		"sum.gz":     {gzipped[:len(gzipped)-8] + "12345678", "gzip data is damaged"},
		"plain.gz":   {text, "take .gz off its name"},
		"plain.bz2":  {text, "take .bz2 off its name"},
		"plain.lz4":  {text, "take .lz4 off its name"},
		"gzip.txt":   {gzipped, "rename it to end in .gz"},
		"zstd.gz":    {compress(t, codec.Zstd, text), "rename it to end in .zst"},
		"bzip2":      {string(bzip2test.Stream([]byte("a"))), "rename it to end in .bz2"},
		"twice.gz":   {compress(t, codec.Gzip, gzipped), "inside the gzip compression the file is compressed with gzip"},
		"a.tar.gz":   {compress(t, codec.Gzip, tarFile.String()), "a tar archive, not text: unpack it"},
		"a.zip":      {zipFile.String(), "a zip archive"},
		"a.xz":       {"\xfd7zXZ\x00\x00\x04", "compressed with xz"},
		"a.lzo":      {"\x89LZO\x00\r\n\x1a\n\x10", "compressed with lzop"},
		"part-00000": {"SEQ\x06\x19org.apache.hadoop.io.Text", "a SequenceFile"},
		"a.parquet":  {"PAR1\x15\x04\x15", "a Parquet file"},
		"a.orc":      {"ORC\x11\x00\x00\n\x06", "an ORC file"},
	} {
		t.Run(name, func(t *testing.T) {
			file := writeFile(t, t.TempDir(), name, test.data)
			_, err := readInput(conf.New(), file)
			wantCorrupt(t, err, file, test.want)
		})
	}
}

// errDropped is easily mistaken for the end of a file, whole or cut off.
var errDropped = errors.Join(io.EOF, io.ErrUnexpectedEOF)

// failingFS gives files that fail after some bytes, as a dropped connection does.
type failingFS struct {
	vfs.FS
	after int64
}

type failingFile struct {
	io.ReadSeekCloser
	left int64
}

func (f failingFS) Open(path vfs.Path) (io.ReadSeekCloser, error) {
	file, err := f.FS.Open(path)
	return &failingFile{file, f.after}, err
}

func (f *failingFile) Read(p []byte) (int, error) {
	if f.left == 0 {
		return 0, errDropped
	}
	n, err := f.ReadSeekCloser.Read(p[:min(int64(len(p)), f.left)])
	f.left -= int64(n)
	return n, err
}

func TestAFileSystemsFailureIsNotCorruption(t *testing.T) {
	c, text := conf.New(), numberedLines(300)
	files := map[string]string{"a": text, "a.bz2": string(bzip2test.Stream([]byte(text[:1000]), []byte(text[1000:2000])))}
	for _, each := range []*codec.Codec{codec.Gzip, codec.Zstd, codec.Deflate, codec.Snappy, codec.LZ4} {
		files["a"+each.Suffix] = compress(t, each, text)
	}
	for name, data := range files {
		file, size := writeFile(t, t.TempDir(), name, data), int64(len(data))
		for _, after := range []int64{0, 3, size / 2, size - 1, size} {
			_, err := readRange(failingFS{vfs.New(c), after}, c, Range{File: file, Length: size})
			if _, corrupt := errors.AsType[*CorruptError](err); corrupt || !errors.Is(err, errDropped) {
				t.Errorf("%s failing after %d of %d bytes: %v", name, after, size, err)
			}
		}
	}
}

func TestLinesAllocateOnlyBuffers(t *testing.T) {
	const count = 50_000
	for _, end := range []string{"\n", "\r\n", "\r", "<>"} {
		c, data := conf.New(), strings.Repeat("a short line"+end, count+1)
		if end == "<>" {
			conf.RecordDelimiter.Set(c, end)
		}
		lines, err := OpenLines(vfs.New(c), c, Range{File: writeFile(t, t.TempDir(), "text", data), Length: int64(len(data))})
		must(t, err)
		// AllocsPerRun calls twice, and counts the second.
		allocations := testing.AllocsPerRun(1, func() {
			for range count / 2 {
				if _, ok := lines.Next(); !ok {
					t.Fatal("the lines ended early")
				}
			}
		})
		if buffers := len(data)/bufferSize + 1; int(allocations) > buffers {
			t.Errorf("lines that end in %q took %v allocations for %d buffers", end, allocations, buffers)
		}
		must(t, lines.Close())
	}
}

func FuzzAnyFileGivesLinesOrACorruptError(f *testing.F) {
	suffixes := []string{"", ".gz", ".deflate", ".snappy", ".lz4", ".bz2"}
	f.Add("\xff\xfea\x00\n\x00", uint8(0))
	f.Add(compress(f, codec.Gzip, "a\r\nb"), uint8(1))
	f.Add(compress(f, codec.Deflate, "a\r\nb"), uint8(2))
	f.Add(string(bzip2test.Stream([]byte("a\nb"))), uint8(5))
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, data string, kind uint8) {
		lines, err := readInput(conf.New(), writeFile(t, folder, "file"+suffixes[int(kind)%len(suffixes)], data))
		if _, corrupt := errors.AsType[*CorruptError](err); err != nil && !corrupt {
			t.Fatal(err)
		}
		if strings.ContainsAny(strings.Join(lines, ""), "\r\n") {
			t.Fatalf("a line end is left in %q", lines)
		}
	})
}

func BenchmarkLines(b *testing.B) {
	text := numberedLines(500_000)
	for name, data := range map[string]string{
		"lf.txt": text, "crlf.txt": strings.ReplaceAll(text, "\n", "\r\n"), "lf.gz": compress(b, codec.Gzip, text),
	} {
		b.Run(name, func(b *testing.B) {
			c := conf.New()
			r := Range{File: writeFile(b, b.TempDir(), name, data), Length: int64(len(data))}
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				lines, err := OpenLines(vfs.New(c), c, r)
				must(b, err)
				for ok := true; ok; {
					_, ok = lines.Next()
				}
				must(b, errors.Join(lines.Err(), lines.Close()))
			}
		})
	}
}
