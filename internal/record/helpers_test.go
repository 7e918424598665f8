package record

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configure(t testing.TB, pairs ...string) *conf.Conf {
	t.Helper()
	c := conf.New()
	must(t, c.Override(pairs))
	return c
}

func writeFile(t testing.TB, folder, name, data string) vfs.Path {
	t.Helper()
	name = filepath.Join(folder, name)
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.WriteFile(name, []byte(data), 0o644))
	return vfs.LocalPath(name)
}

func compress(t testing.TB, c *codec.Codec, text string) string {
	t.Helper()
	var file bytes.Buffer
	w, err := c.NewWriter(&file)
	must(t, err)
	_, err = w.Write([]byte(text))
	must(t, errors.Join(err, w.Close()))
	return file.String()
}

func readRange(fsys vfs.FS, c *conf.Conf, r Range) ([]string, error) {
	lines, err := OpenLines(fsys, c, r)
	if err != nil {
		return nil, err
	}
	var all []string
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		all = append(all, line)
	}
	return all, errors.Join(lines.Err(), lines.Close())
}

// readInput reads as a job does, and returns the lines in the files' order.
func readInput(c *conf.Conf, input vfs.Path) ([]string, error) {
	fsys := vfs.New(c)
	files, err := List(fsys, c, []vfs.Path{input})
	if err != nil {
		return nil, err
	}
	splits, err := Splits(fsys, c, files)
	if err != nil {
		return nil, err
	}
	var ranges []Range
	for _, split := range splits {
		ranges = append(ranges, split.Ranges...)
	}
	slices.SortFunc(ranges, func(a, b Range) int {
		return cmp.Or(strings.Compare(a.File.Name, b.File.Name), cmp.Compare(a.Offset, b.Offset))
	})
	var all []string
	for _, r := range ranges {
		lines, err := readRange(fsys, c, r)
		if all = append(all, lines...); err != nil {
			return all, err
		}
	}
	return all, nil
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func wantCorrupt(t *testing.T, err error, file vfs.Path, parts ...string) {
	t.Helper()
	if corrupt, is := errors.AsType[*CorruptError](err); !is || corrupt.File != file {
		t.Errorf("got error %v, want a CorruptError for %s", err, file)
	}
	wantError(t, err, append(parts, file.Name)...)
}
