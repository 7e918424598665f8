package record

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

type reader[R any] interface {
	Next() (R, bool)
	Raw() string
	Err() error
	Close() error
}

// opener reads a range to its end. Records are quoted, and bad ones marked.
type opener func(r Range) ([]string, error)

func drain[R any](in reader[R], err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	var records []string
	for {
		item, ok := in.Next()
		bad, is := errors.AsType[*CorruptError](in.Err())
		switch {
		case ok:
			records = append(records, fmt.Sprintf("%q", any(item)))
		case is && bad.Skippable:
			records = append(records, "bad "+in.Raw())
		default:
			return records, errors.Join(in.Err(), in.Close())
		}
	}
}

func rowsOf(c *conf.Conf, d Dialect) opener {
	return func(r Range) ([]string, error) { return drain[[]string](OpenRows(vfs.New(c), c, r, d)) }
}

func jsonOf(c *conf.Conf) opener {
	return func(r Range) ([]string, error) { return drain[[]string](OpenJSONLines[[]string](vfs.New(c), c, r)) }
}

func fixedOf(c *conf.Conf, length int) opener {
	return func(r Range) ([]string, error) { return drain[string](OpenFixed(vfs.New(c), r, length)) }
}

func wholeOf(c *conf.Conf) opener {
	return func(r Range) ([]string, error) { return drain[[]byte](OpenWhole(vfs.New(c), c, r)) }
}

// sourceOf reads records that start with '>', as a job's own format would.
func sourceOf(c *conf.Conf) opener {
	return func(r Range) (records []string, _ error) {
		s, err := OpenSource(vfs.New(c), c, r, false)
		if err != nil {
			return nil, err
		}
		defer s.Close()
		var text string
		var readErr error
		read := func() error {
			if text, readErr = s.Reader.ReadString('>'); errors.Is(readErr, io.EOF) {
				return nil
			}
			return readErr
		}
		_, end := s.Bounds()
		for err = s.Parse(read); err == nil && readErr == nil && s.Position() <= end; {
			if err = s.Parse(read); err == nil && s.Raw() != text {
				return nil, fmt.Errorf("the raw bytes of %q are %q", text, s.Raw())
			}
			records = append(records, fmt.Sprintf("%q", strings.TrimSuffix(text, ">")))
		}
		return records, err
	}
}

// inRanges cuts a file with no regard for its kind, and reads it with a buffer of some size.
func (open opener) inRanges(file vfs.Path, fileSize, rangeSize, buffer int) (all []string, _ error) {
	defer func(usual int) { bufferSize = usual }(bufferSize)
	bufferSize = buffer
	for offset := 0; offset == 0 || offset < fileSize; offset += rangeSize {
		records, err := open(Range{File: file, Offset: int64(offset), Length: int64(min(rangeSize, fileSize-offset))})
		if all = append(all, records...); err != nil {
			return all, err
		}
	}
	return all, nil
}

// trial is one seeded case of a property.
type trial struct {
	*testing.T
	*rand.Rand
	folder string
}

func eachTrial(t *testing.T, run func(trial)) {
	random, folder := rand.New(rand.NewPCG(5, 6)), t.TempDir()
	for range 150 {
		run(trial{t, random, folder})
	}
}

func (t trial) pick(choices ...string) string { return choices[t.IntN(len(choices))] }

func (t trial) text(most int, pieces ...string) (text string) {
	for range t.IntN(most + 1) {
		text += t.pick(pieces...)
	}
	return text
}

// saved is text with some line end and encoding.
func (t trial) saved(text string) string {
	encodings := []encoding.Encoding{encoding.Nop, encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}
	data, err := encodings[t.IntN(len(encodings))].NewEncoder().String(strings.ReplaceAll(text, "\n", t.pick("\n", "\r\n", "\r")))
	must(t, err)
	return data
}

func (t trial) store(data string) (vfs.Path, int) {
	name := "file" + t.pick("", "", "", ".GZ", ".bz2")
	switch c := codec.ForFile(name); c {
	case codec.Gzip:
		data = compress(t, c, data)
	case codec.Bzip2:
		data = tinyBzip2(t.Rand, data)
	}
	return writeFile(t, t.folder, name, data), len(data)
}

func (t trial) check(open opener, data string, want []string) {
	t.Helper()
	file, size := t.store(data)
	rangeSize, buffer := 1+size/20+t.IntN(size/2+1), 1+t.IntN(40)
	if got, err := open.inRanges(file, size, rangeSize, buffer); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%s of %q, in ranges of %d and buffers of %d: got %s, %v; want %s", file.Base(), data, rangeSize, buffer, got, err, want)
	}
}

func TestNoSplitOrBufferSizeChangesRows(t *testing.T) {
	eachTrial(t, func(t trial) {
		d := Dialect{Separator: []rune(",\t¦")[t.IntN(3)], NoHeader: t.IntN(2) == 0, SkipLines: t.IntN(3), OneLineRows: t.IntN(2) == 0}
		pieces := []string{"a", " ", `"`, string(d.Separator), "\n"}
		if d.OneLineRows {
			pieces = pieces[:4]
		}
		text := bytes.NewBufferString(strings.Repeat("A \"title\n", d.SkipLines))
		w := csv.NewWriter(text)
		w.Comma = d.Separator
		var want []string
		for i := range t.IntN(8) {
			row := []string{t.text(4, pieces...), fmt.Sprint(i), t.text(4, pieces...)}
			must(t, w.WriteAll([][]string{row}))
			if text.WriteString(t.text(1, "\n", strings.Repeat(string(d.Separator), 2)+"\n")); i > 0 || d.NoHeader {
				want = append(want, fmt.Sprintf("%q", row))
			}
			if t.IntN(5) == 0 {
				text.WriteString("ragged\n")
				want = append(want, "bad ragged")
			}
		}
		t.check(rowsOf(conf.New(), d), t.saved(text.String()), want)
	})
}

func TestNoSplitOrBufferSizeChangesJSONLines(t *testing.T) {
	eachTrial(t, func(t trial) {
		var text string
		var want []string
		for range t.IntN(8) {
			value := []string{t.text(5, "é", "\n", `"`, "]")}
			line, err := json.Marshal(value)
			must(t, err)
			if t.IntN(5) == 0 {
				line = line[1:]
				want = append(want, "bad "+string(line))
			} else {
				want = append(want, fmt.Sprintf("%q", value))
			}
			text += string(line) + t.pick("\n", "\n \n")
		}
		t.check(jsonOf(conf.New()), t.saved(text), want)
	})
}

func TestNoSplitOrBufferSizeChangesBinaryRecords(t *testing.T) {
	eachTrial(t, func(t trial) {
		c, length := conf.New(), 1+t.IntN(9)
		data := t.text(40, "\xff\xfe", "\x1f\x8b\x08", "\r\n", "\x00", ">")
		t.check(wholeOf(c), data, []string{fmt.Sprintf("%q", data)})

		var fixed, marked []string
		for piece := range slices.Chunk([]byte(data), length) {
			if fixed = append(fixed, fmt.Sprintf("%q", piece)); len(piece) < length {
				fixed[len(fixed)-1] = "bad " + string(piece)
			}
		}
		t.check(fixedOf(c, length), data, fixed)

		for _, piece := range strings.Split(data, ">")[1:] {
			marked = append(marked, fmt.Sprintf("%q", piece))
		}
		t.check(sourceOf(c), data, marked)
	})
}

// linesByMap gives the quoted lines of each split of n lines.
func linesByMap(c *conf.Conf, file vfs.Path, size, n int) (maps [][]string, _ error) {
	splits, err := SplitByLines(vfs.New(c), c, []vfs.Info{{Path: file, Size: int64(size)}}, n)
	for _, split := range splits {
		for _, r := range split.Ranges {
			lines, err := drain[string](OpenLinesStartingIn(vfs.New(c), c, r))
			if maps = append(maps, lines); err != nil {
				return nil, err
			}
		}
	}
	return maps, err
}

func TestEachMapGetsItsNLines(t *testing.T) {
	defer func(usual int) { bufferSize = usual }(bufferSize)
	eachTrial(t, func(t trial) {
		c, n, delimiter := conf.New(), 1+t.IntN(3), t.pick("", "", "##")
		conf.RecordDelimiter.Set(c, delimiter)
		bufferSize = 1 + t.IntN(40)
		data := t.saved(t.text(20, "a", "é", "\n", "#", "##"))
		file, size := t.store(data)
		lines, err := drain[string](OpenLines(vfs.New(c), c, Range{File: file, Length: int64(size)}))
		must(t, err)
		want := slices.Collect(slices.Chunk(lines, n))
		if got, err := linesByMap(c, file, size, n); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%s of %q, delimiter %q: got %s, %v; want %s", file.Base(), data, delimiter, got, err, want)
		}
	})
}

func TestEveryFormatRefusesALongRecordWithoutReadingOn(t *testing.T) {
	c := configure(t, conf.MaxRecordSize.Name()+"=1k")
	endless := strings.Repeat("x", 2<<20)
	for name, test := range map[string]struct {
		open        opener
		data, place string
	}{
		"row":        {rowsOf(c, Dialect{Separator: ','}), "a,b\n" + endless, "byte 4:"},
		"open quote": {rowsOf(c, Dialect{Separator: ','}), "a,b\n1,\"" + strings.Repeat("x\n", 1<<20), "line 2, byte 4:"},
		"JSON":       {jsonOf(c), "[]\n" + endless, "byte 3:"},
		"whole":      {wholeOf(c), endless, "byte 0:"},
		"custom":     {sourceOf(c), ">a>" + endless, "byte 3:"},
	} {
		t.Run(name, func(t *testing.T) {
			// The compressed file is cut off, which a reader that went on would report.
			packed := compress(t, codec.Gzip, test.data)
			for name, data := range map[string]string{"file": test.data, "file.gz": packed[:len(packed)-20]} {
				file := writeFile(t, t.TempDir(), name, data)
				_, err := test.open(Range{File: file, Length: int64(len(data))})
				wantCorrupt(t, err, file, test.place, "longer than 1024 bytes", conf.MaxRecordSize.Name())
			}
		})
	}
	wantError(t, CheckLength(c, 1025), conf.MaxRecordSize.Name())
	must(t, CheckLength(c, 1024))
	_, err := wholeOf(c)(Range{File: writeFile(t, t.TempDir(), "file.gz", compress(t, codec.Gzip, endless[:1024])), Length: 40})
	must(t, err)
}

func TestEveryFormatRefusesAFileThatIsCutOff(t *testing.T) {
	c := conf.New()
	packed := compress(t, codec.Gzip, numberedLines(2000))
	file := writeFile(t, t.TempDir(), "file.gz", packed[:len(packed)/2])
	for _, open := range []opener{rowsOf(c, Dialect{Separator: ','}), jsonOf(c), fixedOf(c, 7), wholeOf(c), sourceOf(c)} {
		records, err := open(Range{File: file, Length: int64(len(packed) / 2)})
		wantCorrupt(t, err, file, "cut off")
		if len(records) > 0 && strings.HasPrefix(records[len(records)-1], "bad ") && !strings.HasSuffix(records[len(records)-1], "this") {
			t.Errorf("the damage was passed off as the bad record %s", records[len(records)-1])
		}
	}
}

func TestUTF16WithoutAMarkIsRefusedAndOtherNULsAreNot(t *testing.T) {
	for _, text := range []string{"to be or\r\nnot to be\r\n", "быть или не быть вот вопрос\n", numberedLines(100)} {
		for order, name := range map[unicode.Endianness]string{unicode.LittleEndian: "UTF-16LE", unicode.BigEndian: "UTF-16BE"} {
			data, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text)
			must(t, err)
			file := writeFile(t, t.TempDir(), "text", data)
			_, err = readInput(conf.New(), file)
			wantCorrupt(t, err, file, "iconv -f "+name)
		}
	}
	for _, data := range []string{"a\x00b\n", "one\x00two\x00six\x00ten\x00", "\x01\x00\x02\x00\x03\x00\x04\x00\x05\x00", strings.Repeat("\x00", 600)} {
		_, err := readInput(conf.New(), writeFile(t, t.TempDir(), "text", data))
		must(t, err)
	}
	c := conf.New()
	conf.RecordDelimiter.Set(c, "\x00")
	if got, err := readInput(c, writeFile(t, t.TempDir(), "text", "a\x00b\x00c\x00d\x00")); err != nil || len(got) != 4 {
		t.Errorf("records that end in NUL: got %q, %v", got, err)
	}
}

// fuzzRanges checks that any file gives a CorruptError, or the same records however it is cut.
func fuzzRanges(f *testing.F, open func(knob uint8) opener, seeds ...string) {
	for i, seed := range seeds {
		f.Add(seed, uint8(i), uint8(3), uint8(2))
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, data string, knob, rangeSize, buffer uint8) {
		file := writeFile(t, folder, "file", data)
		want, wantErr := open(knob).inRanges(file, len(data), len(data)+1, bufferSize)
		got, err := open(knob).inRanges(file, len(data), 1+len(data)/20+int(rangeSize), 1+int(buffer))
		if _, corrupt := errors.AsType[*CorruptError](err); (err == nil) != (wantErr == nil) || err != nil && !corrupt || err == nil && !slices.Equal(got, want) {
			t.Fatalf("in ranges %s, %v; whole %s, %v", got, err, want, wantErr)
		}
	})
}

func FuzzRows(f *testing.F) {
	fuzzRanges(f, func(knob uint8) opener {
		return rowsOf(conf.New(), Dialect{Separator: ',', OneLineRows: knob&1 != 0, NoHeader: knob&2 != 0, NoQuotes: knob&4 != 0, SkipLines: int(knob >> 7)})
	}, "a,b\n\"1\n2\",\"\"\"\"\n", "sep=;\r\na;b\r\n1;\"2\r\n3;4", "\ufeff\n,\n1,2\n3", "", "a, b\n1, \"2\n\"")
}

func FuzzJSONLines(f *testing.F) {
	fuzzRanges(f, func(uint8) opener { return jsonOf(conf.New()) }, "[\"a\"]\n\nnull\n[\n{}", "\ufeff[] []\r\n\xff")
}

func FuzzBinaryRecords(f *testing.F) {
	fuzzRanges(f, func(knob uint8) opener {
		return []opener{fixedOf(conf.New(), 1+int(knob)), wholeOf(conf.New()), sourceOf(conf.New())}[knob%3]
	}, "abcde", "\xff\xfea", "a>b>>c")
}

func FuzzNLines(f *testing.F) {
	f.Add("\n\r\na\rb", uint8(0))
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, data string, n uint8) {
		c, file := conf.New(), writeFile(t, folder, "file", data)
		lines, wantErr := drain[string](OpenLines(vfs.New(c), c, Range{File: file, Length: int64(len(data))}))
		got, err := linesByMap(c, file, len(data), 1+int(n))
		if (err == nil) != (wantErr == nil) || err == nil && !slices.EqualFunc(got, slices.Collect(slices.Chunk(lines, 1+int(n))), slices.Equal) {
			t.Fatalf("got %s, %v from the lines %s, %v", got, err, lines, wantErr)
		}
	})
}

func FuzzRowsAgreeWithTheStandardLibrary(f *testing.F) {
	f.Add("a,\"b\n\"\"c\"\n\n1,2")
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, data string) {
		rows, err := csv.NewReader(strings.NewReader(data)).ReadAll()
		if _, known := codec.Identify([]byte(data)); err != nil || known || !utf8.ValidString(data) ||
			strings.ContainsAny(data, "\r\ufeff\x00") || strings.HasPrefix(data, "sep=") {
			return
		}
		var want []string
		for _, row := range slices.DeleteFunc(rows, blank) {
			want = append(want, fmt.Sprintf("%q", row))
		}
		got, err := rowsOf(conf.New(), Dialect{Separator: ',', NoHeader: true})(Range{File: writeFile(t, folder, "file", data), Length: int64(len(data))})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %s, %v; want %s", got, err, want)
		}
	})
}
