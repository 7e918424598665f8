package wordcount_test

import (
	"slices"
	"testing"

	"github.com/spindle/spindle/examples/wordcount"
	"github.com/spindle/spindle/mrclient/mrtest"
)

func TestCountsWords(t *testing.T) {
	got := mrtest.Run(t, wordcount.Job, "to be or\tnot\n\n  to be, To be\n").Lines
	if want := []string{"To\t1", "be\t2", "be,\t1", "not\t1", "or\t1", "to\t2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
