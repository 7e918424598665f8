package bench

import (
	"slices"
	"strings"
	"testing"
)

func TestGeneratorsKeepTheirShape(t *testing.T) {
	const wantSize = 50_000
	distinct := func(words []string) int { return len(slices.Compact(slices.Sorted(slices.Values(words)))) }
	for name, c := range map[string]struct {
		generator generator
		holds     func(words []string) bool
	}{
		"distinct words":  {distinctWords, func(words []string) bool { return distinct(words) == len(words) }},
		"ascending words": {ascendingWords, slices.IsSorted[[]string]},
		"ascending lines": {ascendingLines, slices.IsSorted[[]string]},
		"a hot line":      {hotLine, func(lines []string) bool { return distinct(lines) < len(lines)/5 }},
		"random lines":    {randomLines, func(lines []string) bool { return distinct(lines) == wantSize/rowSize }},
	} {
		t.Run(name, func(t *testing.T) {
			var first, second strings.Builder
			for _, text := range []*strings.Builder{&first, &second} {
				if err := generate(text, c.generator, wantSize); err != nil {
					t.Fatal(err)
				}
			}
			if first.String() != second.String() || first.Len() < wantSize || !c.holds(strings.Fields(first.String())) {
				t.Errorf("two runs differ, or these %d bytes lack the shape: %.300q", first.Len(), first.String())
			}
		})
	}
}
