package record

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

// tree makes files under a folder whose own name looks like a pattern.
func tree(t *testing.T, names ...string) vfs.Path {
	root := vfs.LocalPath(t.TempDir()).Join("_my [old] {files")
	for _, name := range names {
		writeFile(t, root.Name, name, "x")
	}
	return root
}

func listNames(c *conf.Conf, root vfs.Path, patterns ...string) (string, error) {
	var paths []vfs.Path
	for _, pattern := range patterns {
		paths = append(paths, root.Join(pattern))
	}
	files, err := List(vfs.New(c), c, paths)
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimPrefix(file.Path.Name, root.Name+"/"))
	}
	return strings.Join(names, " | "), err
}

func TestPatterns(t *testing.T) {
	root := tree(t, "a/1.txt", "a/2.txt", "a/_SUCCESS", "a/.1.txt.crc", "b/1.txt", "b/x.log", "_tmp/1.txt", "c/d/1.txt",
		"odd/a,b", "odd/t_10:30 %20", "odd/[1]", "odd/1", "odd/*", "marks/_SUCCESS")
	for pattern, want := range map[string]string{
		"a":                 "a/1.txt | a/2.txt",
		"a/*":               "a/1.txt | a/2.txt",
		"*/1.txt":           "a/1.txt | b/1.txt",
		"**/1.txt":          "a/1.txt | b/1.txt | c/d/1.txt",
		"[a-c]/**/*":        "a/1.txt | a/2.txt | b/1.txt | b/x.log | c/d/1.txt",
		"c/**":              "c/d/1.txt",
		"**/**/d":           "c/d/1.txt",
		"[ab]":              "a/1.txt | a/2.txt | b/1.txt | b/x.log",
		"a/[^1].txt":        "a/2.txt",
		"a/[!1].txt":        "a/2.txt",
		"b/[0-9].???":       "b/1.txt",
		"{b,c/d,z}/*.txt":   "b/1.txt | c/d/1.txt",
		"{a/{1,2},a/?}.txt": "a/1.txt | a/2.txt",
		"{a/1.txt/x,b/x*}":  "b/x.log",
		"a/_SUCCESS":        "a/_SUCCESS",
		"_t*/*":             "_tmp/1.txt",
		"odd/a,b":           "odd/a,b",
		"odd/{a[,]b,z}":     "odd/a,b",
		"odd/t_10:30 %20":   "odd/t_10:30 %20",
		"odd/[1]":           "odd/[1]",
		"odd/*":             "odd/*",
		`o*/\[1\]`:          "odd/[1]",
		"marks":             "",

		"a/{1" + strings.Repeat(",none", 100) + "}.txt": "a/1.txt",
	} {
		if got, err := listNames(conf.New(), root, pattern); err != nil || got != want {
			t.Errorf("%s gave %q, %v; want %q", pattern, got, err, want)
		}
	}
	if got, err := listNames(conf.New(), root, "b/1.txt", "a/1.txt", "b/1*"); err != nil || got != "b/1.txt | a/1.txt | b/1.txt" {
		t.Errorf("three patterns gave %q, %v", got, err)
	}
}

func TestRecursionFollowsLinksAndSkipsHiddenFolders(t *testing.T) {
	root := tree(t, "in/1", "in/sub/deep/2", "in/_temporary/3", "other/4")
	must(t, os.Symlink("../other", root.Join("in/link").Name))
	got, err := listNames(configure(t, conf.InputRecursive.Name()+"=true"), root, "in")
	if want := "in/1 | in/link/4 | in/sub/deep/2"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestRefusals(t *testing.T) {
	root := tree(t, "in/1", "in/sub/2", "loop/1", "pipes/1", "links/1", "marks/_SUCCESS")
	must(t, errors.Join(
		os.Symlink(".", root.Join("loop/again").Name), os.Symlink(".", root.Join("loop/also").Name),
		os.Symlink("gone", root.Join("links/dead").Name), syscall.Mkfifo(root.Join("pipes/pipe").Name, 0o600)))
	plain, recursive := conf.New(), configure(t, conf.InputRecursive.Name()+"=true")
	for _, test := range []struct {
		c             *conf.Conf
		pattern, want string
	}{
		{plain, "absent", "does not exist"},
		{plain, "in/1/absent", "does not exist"},
		{plain, "in/1,in/2", "an argument of its own"},
		{plain, "in/*.txt", "matches nothing"},
		{plain, "marks/*", "matches nothing"},
		{plain, "in/[1", "unmatched bracket"},
		{plain, strings.Repeat("{a,b}", 30), "more than 10000 alternatives"},
		{plain, "in", "in/sub is a subfolder: set " + conf.InputRecursive.Name() + "=true"},
		{recursive, "loop", "symbolic link that leads back up"},
		{plain, "links", "links/dead is a symbolic link that leads nowhere"},
		{plain, "pipes", "pipes/pipe is a pipe"},
	} {
		_, err := listNames(test.c, root, test.pattern)
		wantError(t, err, root.Join(test.pattern).Name, test.want)
	}
	if _, err := listNames(plain, root, "absent"); !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "pattern") {
		t.Errorf("a missing path gave %v", err)
	}
}
