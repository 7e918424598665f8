package shuffle_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/spindle/spindle/shuffle"
)

func TestRangesCountTheCutsUpToAKey(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		cuts := make([][]byte, r.IntN(20))
		for i := range cuts {
			cuts[i] = []byte(awkward(r))
		}
		slices.SortFunc(cuts, bytes.Compare)
		partition := shuffle.Ranges(cuts)
		for _, key := range append(slices.Clone(cuts), []byte(awkward(r)), []byte(awkward(r)), nil) {
			want := len(slices.DeleteFunc(slices.Clone(cuts), func(cut []byte) bool { return bytes.Compare(cut, key) > 0 }))
			if got := partition(key); got != want {
				t.Fatalf("%q among %q: got %d, want %d", key, cuts, got, want)
			}
		}
	}
}
