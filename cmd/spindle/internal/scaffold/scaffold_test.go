package scaffold

import (
	"strings"
	"testing"

	"golang.org/x/mod/module"
)

func TestAnyFolderGivesAValidName(t *testing.T) {
	for folder, want := range map[string]string{
		"my_job": "my_job", "My Job (2)": "my-job-2", ".hidden.": "hidden", "_x": "x", "日本語": "job", `a"b`: "a-b",
		"v2": "v2-job", "CON": "con-job", "vendor": "vendor-job", strings.Repeat("x", 255): strings.Repeat("x", maxName),
	} {
		got := jobName(folder)
		if err := module.CheckPath("example.com/" + got); got != want || err != nil {
			t.Errorf("%q: got %q, want %q: %v", folder, got, want, err)
		}
	}
}
