package pipe

import (
	"slices"
	"strings"
	"testing"
)

// FuzzLines reads through a buffer so small that lines, and CRLFs, straddle its end.
func FuzzLines(f *testing.F) {
	for _, seed := range []string{"", "a", "\n\n", "a\r\nb\rc\n\r", strings.Repeat("ab\r\n\r\r\nc\r", 9)} {
		for extra := range uint8(6) {
			f.Add(seed, extra)
		}
	}
	f.Fuzz(func(t *testing.T, text string, extra uint8) {
		var want, got []string
		longest := 0
		for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
			want, longest = append(want, strings.TrimSuffix(line, "\n")), max(longest, len(line))
		}
		buffer := lineBuffer{maxLine: longest + int(extra), take: func(block []byte) error {
			for line := range Lines(block) {
				got = append(got, string(line))
			}
			return nil
		}}
		for rest := text; rest != ""; {
			n := copy(buffer.room(), rest[:min(len(rest), 1+int(extra)*3)])
			if rest = rest[n:]; n == 0 || buffer.add(n) != nil {
				t.Fatalf("stuck before %q", rest)
			}
		}
		if err := buffer.flush(); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
