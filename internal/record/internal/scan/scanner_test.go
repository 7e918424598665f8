package scan

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

type record struct {
	offset int64
	text   string
}

// naive reads a whole file a byte at a time, and gives each record's mark too.
func naive(file, delimiter string) (records []record, marks []int) {
	terminators := []string{"\r\n", "\r", "\n"}
	if delimiter != "" {
		terminators = []string{delimiter}
	}
	start, mark := 0, 0
	for at := 0; at <= len(file); {
		found := slices.IndexFunc(terminators, func(t string) bool { return strings.HasPrefix(file[at:], t) })
		text := file[start:at]
		if start == 0 {
			text = strings.TrimPrefix(text, byteOrderMark)
		}
		if found >= 0 || at == len(file) && text != "" {
			records, marks = append(records, record{int64(start), text}), append(marks, mark)
		}
		if found < 0 {
			at++
			continue
		}
		if start, mark = at+len(terminators[found]), at; delimiter == "" {
			mark = start - 1
		}
		at = start
	}
	return records, marks
}

func scanRange(t *testing.T, file string, start, end int, c Config) ([]record, error) {
	t.Helper()
	anchor, err := Anchor(strings.NewReader(file), c.Delimiter, int64(start))
	if err != nil {
		t.Fatal(err)
	}
	c.Source, c.Position = iotest.DataErrReader(iotest.HalfReader(strings.NewReader(file[anchor:]))), anchor
	c.First, c.Start, c.End = start == 0, int64(start), func() int64 { return int64(end) }
	return drain(New(c))
}

func drain(s *Scanner) (records []record, err error) {
	for text, ok := s.Next(); ok; text, ok = s.Next() {
		records = append(records, record{s.Offset(), text})
	}
	return records, s.Err()
}

// checkSplits wants from each split just the records whose marks it holds, up to one that is too long.
func checkSplits(t *testing.T, file string, splitSize int, c Config) {
	t.Helper()
	all, marks := naive(file, c.Delimiter)
	for start := 0; start < len(file); start += splitSize {
		var want []record
		var wantTooLong TooLongError
		refused := false
		for i, r := range all {
			if refused || marks[i] < start || marks[i] >= start+splitSize {
				continue
			}
			if refused = int64(len(r.text)) > c.MaxRecord; refused {
				wantTooLong.Offset = r.offset
			} else {
				want = append(want, r)
			}
		}
		got, err := scanRange(t, file, start, start+splitSize, c)
		tooLong, is := errors.AsType[*TooLongError](err)
		if !slices.Equal(got, want) || (err != nil) != refused || refused && (!is || *tooLong != wantTooLong) {
			t.Fatalf("%q from %d for %d, %+v:\ngot  %#v, %v\nwant %#v, refused %v", file, start, splitSize, c, got, err, want, refused)
		}
	}
}

func TestAnySplitAndBufferSizeGivesTheNaiveRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	delimiters := []string{"", "", "", "\n", "\r\n", "a", "ab", "aa", "aaa", "aab", "aba", "abab", "aabaa"}
	atoms := []string{"a", "a", "a", "b", "ab", "\n", "\r", "\r\n", "\xff", byteOrderMark}
	for range 10_000 {
		var file strings.Builder
		for range random.IntN(30) {
			file.WriteString(atoms[random.IntN(len(atoms))])
		}
		checkSplits(t, file.String(), 1+random.IntN(1+random.IntN(50)), Config{
			Delimiter:  delimiters[random.IntN(len(delimiters))],
			BufferSize: 1 + random.IntN(1+random.IntN(40)),
			MaxRecord:  []int64{1, 2, 7, math.MaxInt64, math.MaxInt64}[random.IntN(5)],
		})
	}
}

func FuzzSplits(f *testing.F) {
	f.Add("a\r\nb\rc\n\nd", "", uint8(2), uint8(0), uint8(9))
	f.Add(byteOrderMark+"a#####b##", "##", uint8(1), uint8(3), uint8(1))
	f.Fuzz(func(t *testing.T, file, delimiter string, splitSize, bufferSize, limit uint8) {
		checkSplits(t, file, int(splitSize)+1, Config{Delimiter: delimiter, BufferSize: int(bufferSize) + 1, MaxRecord: int64(limit) + 1})
	})
}

func TestARunOfDelimitersLongerThanAnchorsWindow(t *testing.T) {
	for _, prefix := range []string{"", "x", "xy"} {
		checkSplits(t, prefix+strings.Repeat("#", 100_001)+"z", 35_003, Config{Delimiter: "###", BufferSize: 4096, MaxRecord: 10})
	}
}

// endless is one line that never ends.
type endless struct{ bytes, reads int }

func (e *endless) Read(p []byte) (int, error) {
	e.bytes, e.reads = e.bytes+len(p), e.reads+1
	return len(p), nil
}

func TestAnEndlessLineIsRefusedAtTheLimitInFewBuffers(t *testing.T) {
	const limit, bufferSize = 5 << 20, 1 << 10
	source := &endless{}
	_, err := drain(New(Config{Source: source, First: true, End: func() int64 { return 1 }, MaxRecord: limit, BufferSize: bufferSize}))
	if _, is := errors.AsType[*TooLongError](err); !is || source.bytes > limit+bufferSize || source.reads > 20 {
		t.Errorf("got %v after %d bytes in %d buffers", err, source.bytes, source.reads)
	}
}

func TestASplitInsideALineReadsOnlyItsOwnBytes(t *testing.T) {
	source := &endless{}
	records, err := drain(New(Config{Source: source, Position: 5000, Start: 5000, End: func() int64 { return 6000 }, MaxRecord: 10, BufferSize: 100}))
	if len(records) > 0 || err != nil || source.bytes > 1100 {
		t.Errorf("got %v, %v after %d bytes", records, err, source.bytes)
	}
}

func TestAFailedReadGivesNoPartialRecord(t *testing.T) {
	source := io.MultiReader(strings.NewReader("whole\nhal"), iotest.ErrReader(io.ErrUnexpectedEOF))
	records, err := drain(New(Config{Source: source, First: true, End: func() int64 { return 99 }, MaxRecord: 99, BufferSize: 99}))
	if !slices.Equal(records, []record{{0, "whole"}}) || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, %v", records, err)
	}
}
