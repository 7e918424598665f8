package grep_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/spindle/spindle/examples/grep"
	"github.com/spindle/spindle/mrclient/mrtest"
)

func grepFor(query ...string) mrtest.Case {
	return mrtest.Case{
		Files: map[string]string{"in/log": strings.Repeat("GET /b\n", 10) + "PUT /a GET /c\nGET /c\tx\nGET /a\n"},
		Args:  append([]string{"--reduces=3", "in", "out"}, query...),
	}
}

func TestListsTheMostFrequentFirst(t *testing.T) {
	for _, test := range []struct{ query, want []string }{
		{[]string{`/\w`}, []string{"10\t/b", "2\t/a", "2\t/c"}},
		{[]string{`(\w+) /(\w)`, "1"}, []string{"13\tGET", "1\tPUT"}},
		{[]string{`GET|(PUT)`, "1"}, []string{"1\tPUT"}},
		{[]string{`c\t.`}, []string{"1\tc\tx"}},
		{[]string{`POST`}, nil},
	} {
		if got := grepFor(test.query...).Run(t, grep.Driver).Lines; !slices.Equal(got, test.want) {
			t.Errorf("%q: got %q, want %q", test.query, got, test.want)
		}
	}
}

func TestSaysWhatIsWrongWithAQuery(t *testing.T) {
	for want, query := range map[string][]string{
		"look-around":      {`a(?=b)`},
		"has no group 2":   {`(a)`, "2"},
		`GROUP is "first"`: {`(a)`, "first"},
	} {
		if _, err := grepFor(query...).Try(t, grep.Driver); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", query, err, want)
		}
	}
}
