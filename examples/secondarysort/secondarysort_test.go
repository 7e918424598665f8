package secondarysort_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/spindle/spindle/examples/secondarysort"
	"github.com/spindle/spindle/mrclient/mrtest"
)

func TestSortsEachGroupByNumber(t *testing.T) {
	rule := strings.Repeat("-", 48)
	got := mrtest.Run(t, secondarysort.Job, "10 5\n9 10\n\n9 9 ignored\n9 -1\n-3\n9 9\n").Lines
	want := []string{rule, "-3\t0", rule, "9\t-1", "9\t9", "9\t9", "9\t10", rule, "10\t5"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNamesAWordThatIsNoInteger(t *testing.T) {
	_, err := mrtest.Case{Files: map[string]string{"in/a": "1 2\n3 four\n"}}.Try(t, secondarysort.Job)
	if err == nil || !strings.Contains(err.Error(), `"four" is not`) || !strings.Contains(err.Error(), "offset 4") {
		t.Errorf("got %v, want the word and its line's offset", err)
	}
}
