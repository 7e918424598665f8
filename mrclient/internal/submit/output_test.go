package submit

import (
	"os"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

func TestCheckOutput(t *testing.T) {
	root := vfs.LocalPath(t.TempDir())
	fsys := vfs.New(conf.New())
	for _, name := range []string{"data/deep/a.txt", "data2/b.txt", "old/part-r-00000", "links/keep", "state/home/key"} {
		if err := vfs.WriteFile(fsys, root.Join(name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"to-data": "data", "to-deep": root.Join("data/deep").Name, "links/a.txt": "../data/deep/a.txt",
		"chain": "links/a.txt", "dangling": "nowhere", "to-state": "state",
	} {
		if err := os.Symlink(target, root.Join(link).Name); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		input, output string
		overwrite     bool
		want          string
	}{
		{"data/deep/a.txt", "new/out", false, ""},
		{"data/deep/a.txt", "old", true, ""},
		{"data2/b.txt", "data", true, ""},
		{"data/deep/a.txt", "old", false, "add --overwrite"},
		{"data/deep/a.txt", "data", false, "holds the input"},
		{"data/deep/a.txt", "data/deep/a.txt", true, "is the input"},
		{"data/deep/a.txt", "data", true, "holds the input"},
		{"data/deep/a.txt", "to-data", true, "holds the input"},
		{"to-deep/a.txt", "data", true, "holds the input"},
		{"links/a.txt", "data", true, "holds the input"},
		{"links/a.txt", "links", true, "holds the input"},
		{"chain", "links", true, "holds the input"},
		{"chain", "data/deep", true, "holds the input"},
		{"data2/b.txt", "state/home", true, "is the home"},
		{"data2/b.txt", "to-state", true, "holds the home"},
		{"data2/b.txt", "old/part-r-00000", true, "is a file"},
		{"data2/b.txt", "dangling", true, "link to nowhere"},
		{"data2/b.txt", "old/part-r-00000/out", false, "cannot use the output"},
	} {
		request := Request{Reads: []vfs.Info{{Path: root.Join(test.input)}}, Output: root.Join(test.output), Overwrite: test.overwrite}
		err := checkOutput(fsys, request, protected{"the home", root.Join("state/home")})
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
