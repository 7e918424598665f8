package seqfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/seqfile"
	"github.com/spindle/spindle/internal/vfs"
)

const (
	sync      = "0123456789abcdef"
	maxRecord = 1 << 20
)

type pair struct{ key, value string }

func headers() []seqfile.Header {
	plain := seqfile.Header{KeyClass: "K", ValueClass: "V", Sync: [16]byte([]byte(sync))}
	all := []seqfile.Header{plain}
	for _, c := range []*codec.Codec{codec.Deflate, codec.Gzip, codec.Zstd, codec.Snappy, codec.LZ4} {
		for _, blocks := range []bool{false, true} {
			h := plain
			h.Codec, h.Blocks = c, blocks
			all = append(all, h)
		}
	}
	return all
}

func describe(h seqfile.Header) string {
	if h.Codec == nil {
		return "plain"
	}
	return fmt.Sprintf("%s, blocks %v", h.Codec.Name, h.Blocks)
}

func write(tb testing.TB, h seqfile.Header, blockSize int64, records ...pair) []byte {
	tb.Helper()
	var file bytes.Buffer
	var compressor *codec.Compressor
	if h.Codec != nil {
		compressor, _ = h.Codec.NewCompressor()
	}
	w, err := seqfile.NewWriter(&file, h, compressor, blockSize)
	for _, r := range records {
		err = errors.Join(err, w.Write([]byte(r.key), []byte(r.value)))
	}
	if err := errors.Join(err, w.Flush()); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

type openFile struct {
	io.Reader
	io.Seeker
}

func (openFile) Close() error { return nil }

func readRange(file io.ReadSeekCloser, offset, length int64) (records []pair, err error) {
	r, _ := seqfile.NewReader(file, record.Range{File: vfs.LocalPath("/data/f"), Offset: offset, Length: length}, maxRecord)
	for key, value, ok := r.Next(); ok; key, value, ok = r.Next() {
		records = append(records, pair{string(key), string(value)})
	}
	return records, r.Err()
}

func read(file []byte, splitSize int64) (records []pair, err error) {
	for offset := int64(0); offset < int64(len(file)) && err == nil; offset += splitSize {
		var some []pair
		stored := bytes.NewReader(file)
		some, err = readRange(openFile{stored, stored}, offset, splitSize)
		records = append(records, some...)
	}
	return records, err
}

func TestAnySplitSizeGivesEachRecordOnce(t *testing.T) {
	for seed, h := range headers() {
		random := rand.NewChaCha8([32]byte{byte(seed)})
		sizes := rand.New(random)
		text := func(most int) string {
			data := make([]byte, sizes.IntN(most))
			_, _ = random.Read(data)
			return string(data)
		}
		records := make([]pair, 400)
		for i := range records {
			records[i] = pair{text(9), text(400) + "\xff\xff\xff\xff"[:sizes.IntN(5)]}
		}
		records[200].value = text(100_000) + strings.Repeat("long", 50_000)
		file := write(t, h, 1+sizes.Int64N(9000), records...)
		mark := int64(bytes.LastIndex(file, []byte(sync)) - 4)
		for _, size := range []int64{math.MaxInt64, mark - 1, mark, mark + 1, mark + 19, mark + 20, 500 + sizes.Int64N(3000), 9000 + sizes.Int64N(70_000)} {
			if got, err := read(file, size); err != nil || !slices.Equal(got, records) {
				t.Errorf("%s, splits of %d: %d of %d records, %v", describe(h), size, len(got), len(records), err)
			}
		}
		few := []pair{{"a", ""}, {"", ""}, {"", "b"}}
		if got, err := read(write(t, h, 1, few...), 1); err != nil || !slices.Equal(got, few) {
			t.Errorf("%s, splits of one byte: %q, %v", describe(h), got, err)
		}
	}
}

func TestAMarkIsFoundAcrossTheEdgeOfABuffer(t *testing.T) {
	for size := 64<<10 - 30; size < 64<<10+30; size++ {
		records := []pair{{"", strings.Repeat("x", size)}, {"after", "the mark"}}
		stored := bytes.NewReader(write(t, headers()[0], 0, records...))
		if got, err := readRange(openFile{stored, stored}, 40, math.MaxInt64); err != nil || !slices.Equal(got, records[1:]) {
			t.Fatalf("after %d bytes: %.20q, %v", size, got, err)
		}
	}
}

func TestAFileCutWithinARecordIsNoticed(t *testing.T) {
	records := []pair{{"one", "first"}, {"two", "second"}}
	for _, h := range headers() {
		file := write(t, h, 1, records...)
		between := []int{len(write(t, h, 1)), len(write(t, h, 1, records[0]))}
		for size := 4; size < len(file); size++ {
			_, err := read(file[:size], math.MaxInt64)
			if cut := err != nil && strings.Contains(err.Error(), "cut off"); cut == slices.Contains(between, size) {
				t.Errorf("%s, %d of %d bytes: %v", describe(h), size, len(file), err)
			}
		}
	}
}

func TestABadFileIsRefusedWithItsPlaceAndCause(t *testing.T) {
	plain, perRecord, blocks := headers()[0], headers()[1], headers()[2]
	patch := func(file []byte, offset int, with string) []byte {
		copy(file[offset:], with)
		return file
	}
	one, huge := pair{"k", "value"}, pair{"k", strings.Repeat("x", maxRecord)}
	plainStart, start := len(write(t, plain, 1)), len(write(t, blocks, 1))
	second := len(write(t, blocks, 1, one))
	for _, c := range []struct {
		file   []byte
		offset int
		cause  string
	}{
		{[]byte("SEQUENCE,1\n"), 0, `not a SequenceFile: it starts with "SEQUENCE,1\n"`},
		{[]byte("PAR1\x15\x00"), 0, "a Parquet file, not a SequenceFile"},
		{patch(write(t, plain, 1), 3, "\x04"), 0, "version 4"},
		{patch(write(t, plain, 1), 4, "\x8c"), 0, "its header cannot be read"},
		{patch(write(t, plain, 1), 10, "\x7f\x00\x00\x00\x8c"), 0, "metadata is longer"},
		{bytes.Replace(write(t, blocks, 1), []byte("DefaultCodec"), []byte("BrotliCodec2"), 1), 0, "BrotliCodec2"},
		{patch(write(t, plain, 1, one), plainStart, "\x7f"), plainStart, "spindle.input.max-record-size"},
		{patch(write(t, plain, 1, one), plainStart, "\x80"), plainStart, "claims a key"},
		{patch(write(t, plain, 1, one), plainStart+7, "\x07"), plainStart, "a record of 6 bytes claims a key of 7"},
		{patch(write(t, perRecord, 1, one), start+13, "??"), start, "deflate data cannot be expanded"},
		{patch(write(t, blocks, 1, one, one), second+9, "?"), second, "sync mark"},
		{patch(write(t, blocks, 1, one), start+20, "\x02"), start, "lengths do not match"},
		{patch(write(t, blocks, 1, one), start+20, "\x00"), start, "more than its count"},
		{write(t, plain, 1, huge), plainStart, "longer than 1048576 bytes"},
		{write(t, perRecord, 1, huge), start, "longer than 1048576 bytes"},
		{write(t, blocks, 1, one, huge), second, "longer than 1048576 bytes"},
	} {
		for _, splitSize := range []int64{math.MaxInt64, 50} {
			_, err := read(c.file, splitSize)
			place := fmt.Sprintf("/data/f, byte %d: ", c.offset)
			if corrupt := new(record.CorruptError); !errors.As(err, &corrupt) || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %v, want %s…%s", err, place, c.cause)
			}
		}
	}
}

func TestAFailedReadIsNotTakenForDamageOrTheEnd(t *testing.T) {
	failure := errors.New("the disk is gone")
	for _, h := range headers()[:3] {
		file := write(t, h, 1, slices.Repeat([]pair{{"key", "value"}}, 40)...)
		for size := range len(file) {
			_, err := readRange(openFile{Reader: io.MultiReader(bytes.NewReader(file[:size]), iotest.ErrReader(failure))}, 0, math.MaxInt64)
			if corrupt := new(record.CorruptError); !errors.Is(err, failure) || errors.As(err, &corrupt) {
				t.Fatalf("%s, after %d bytes: %v", describe(h), size, err)
			}
		}
	}
}

// A file that reads well in one piece must lose no record when it is split.
func FuzzReader(f *testing.F) {
	for _, h := range headers() {
		f.Add(write(f, h, 5, pair{"one", "first"}, pair{"two", ""}, pair{"", "third"}), uint8(40))
	}
	f.Fuzz(func(t *testing.T, file []byte, splitSize uint8) {
		whole, err := read(file, math.MaxInt64)
		if corrupt := new(record.CorruptError); err != nil && !errors.As(err, &corrupt) {
			t.Fatalf("%v names no place", err)
		}
		split, splitErr := read(file, int64(1+len(file)/8)+int64(splitSize))
		if err == nil && splitErr == nil && len(split) < len(whole) {
			t.Errorf("%d records whole, and %d in splits", len(whole), len(split))
		}
	})
}
