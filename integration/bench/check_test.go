package bench

import (
	"io"
	"strings"
	"testing"
)

func TestOnlyTheRightAnswerPasses(t *testing.T) {
	const text, lines = "b a\tb\r\n\n c  b\n", "b\na\nb\n"
	row := func(key, value string) string {
		return strings.Repeat(key, rowKeySize) + strings.Repeat(value, rowSize-rowKeySize)
	}
	rows := row("b", "1") + row("a", "1") + row("a", "2")
	for name, c := range map[string]struct {
		job   *job
		input string
		// parts has | between them.
		parts, wantError string
	}{
		"counts":                {countWords, text, "b\t3\n|a\t1\nc\t1\n", ""},
		"swapped counts":        {countWords, text, "a\t3\nb\t1\nc\t1\n", "not the input's"},
		"a lost word":           {countWords, text, "a\t1\nb\t3\n", "stands for 4 records"},
		"a word in two parts":   {countWords, text, "a\t1\nb\t1\n|b\t2\nc\t1\n", "more than once"},
		"a count of zero":       {countWords, text, "a\t1\nb\t3\nc\t1\nd\t0\n", "a tab and a count"},
		"unsorted counts":       {countWords, text, "b\t3\na\t1\nc\t1\n", "out of order"},
		"structs":               {measureWords, "ab ab\n", "ab\t2\t4\n", ""},
		"a wrong field":         {measureWords, "ab ab\n", "ab\t2\t2\n", "times its length"},
		"lines":                 {sortLines, lines, "a\n||b\nb\n", ""},
		"parts out of order":    {sortLines, lines, "b\nb\n|a\n", "out of order"},
		"a changed line":        {sortLines, lines, "a\nb\nc\n", "not the input's"},
		"no output":             {sortLines, lines, "", "stands for 0 records"},
		"no last line feed":     {sortLines, lines, "a\nb\nb", "cut short"},
		"streamed":              {streamLines, lines, "b\t\nb\t\n|a\t\n", ""},
		"streamed without tabs": {streamLines, lines, "a\nb\nb\n", "no tab"},
		"rows with equal keys":  {sortRows, rows, row("a", "2") + row("a", "1") + row("b", "1"), ""},
		"a changed value":       {sortRows, rows, row("a", "1") + row("a", "1") + row("b", "1"), "not the input's"},
		"unsorted rows":         {sortRows, rows, rows, "out of order"},
	} {
		t.Run(name, func(t *testing.T) {
			want, err := c.job.expect(strings.NewReader(c.input))
			if err != nil {
				t.Fatal(err)
			}
			var parts []io.Reader
			for part := range strings.SplitSeq(c.parts, "|") {
				parts = append(parts, strings.NewReader(part))
			}
			err = c.job.check(want, parts)
			if (err == nil) != (c.wantError == "") || err != nil && !strings.Contains(err.Error(), c.wantError) {
				t.Errorf("got %v, want %q", err, c.wantError)
			}
		})
	}
}
