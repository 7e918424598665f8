package mrclient

import (
	"iter"
	"math/bits"

	"github.com/spindle/spindle/mrclient/internal/words"
)

// Words yields the parts of line between spaces, tabs, line feeds, carriage
// returns and form feeds, as Hadoop's word count does.
func Words(line string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for base := 0; base <= len(line); base += words.Width {
			for gaps := words.Gaps(line[base:]); gaps != 0; gaps &= gaps - 1 {
				end := base + bits.TrailingZeros64(gaps)
				if end > start && !yield(line[start:end]) {
					return
				}
				start = end + 1
			}
		}
	}
}
