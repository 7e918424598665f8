package pipe

import (
	"os"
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
		in, out, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer in.Close()
		go func() {
			_, _ = out.WriteString(text) // a short write shows as missing lines
			out.Close()
		}()
		reader := newBlockReader(in)
		go reader.run(longest+int(extra), false, nil)
		for !reader.ended {
			block, ok := <-reader.next()
			if err := reader.deliver(block, ok, func(block []byte) error {
				for line := range Lines(block) {
					got = append(got, string(line))
				}
				return nil
			}); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
