package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// member is a file, or a symbolic link if it has a target.
type member struct{ name, content, target string }

type packer func(t *testing.T, members ...member) []byte

var formats = map[string]packer{"tar": packTar, "tar.gz": packTarGz, "zip": packZip}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func packTar(t *testing.T, members ...member) []byte {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, m := range members {
		header := &tar.Header{Name: m.name, Size: int64(len(m.content)), Linkname: m.target}
		if m.target != "" {
			header.Typeflag = tar.TypeSymlink
		}
		check(t, w.WriteHeader(header))
		_, err := w.Write([]byte(m.content))
		check(t, err)
	}
	check(t, w.Close())
	return packed.Bytes()
}

func packTarGz(t *testing.T, members ...member) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(packTar(t, members...))
	check(t, errors.Join(err, w.Close()))
	return packed.Bytes()
}

func packZip(t *testing.T, members ...member) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate}
		if m.target != "" {
			header.SetMode(fs.ModeSymlink)
		}
		content, err := w.CreateHeader(header)
		check(t, err)
		_, err = content.Write([]byte(m.content + m.target))
		check(t, err)
	}
	check(t, w.Close())
	return packed.Bytes()
}

func unpack(t *testing.T, packed []byte) (dir string, size int64, err error) {
	t.Helper()
	path, dir := filepath.Join(t.TempDir(), "archive"), filepath.Join(t.TempDir(), "unpacked")
	check(t, os.WriteFile(path, packed, 0o600))
	size, err = Unpack(t.Context(), path, dir, Limits{Bytes: 10, Entries: 4})
	return dir, size, err
}

func TestUnpackUpToTheLimits(t *testing.T) {
	for format, pack := range formats {
		dir, size, err := unpack(t, pack(t, member{name: "./"},
			member{name: "a b/c", content: "first"}, member{name: "./a b/c", content: "later"}, member{name: "link", target: "a b/c"}))
		check(t, err)
		if got, err := os.ReadFile(filepath.Join(dir, "link")); string(got) != "later" || size != 10 {
			t.Errorf("%s: read %q (%v); size %d", format, got, err, size)
		}
	}
}

func TestRefusals(t *testing.T) {
	outside := t.TempDir()
	for format, pack := range formats {
		whole := pack(t, member{name: "a", content: "12345"})
		for _, c := range []struct {
			packed []byte
			want   string
		}{
			{pack(t, member{name: "../x"}), "outside"},
			{pack(t, member{name: outside + "/x"}), "outside"},
			{pack(t, member{name: "out", target: outside}, member{name: "out/x"}), `"out/x"`},
			{pack(t, member{name: "up", target: ".."}, member{name: "up/x"}), `"up/x"`},
			{pack(t, member{name: "a", content: "123456"}, member{name: "b", content: "12345"}), ErrTooBig.Error()},
			{pack(t, member{name: "a"}, member{name: "b"}, member{name: "c"}, member{name: "d"}, member{name: "e"}), ErrTooManyEntries.Error()},
			{whole[:min(len(whole)-4, 514)], ""},
			{[]byte("plain text"), "not a whole zip"},
		} {
			dir, _, err := unpack(t, c.packed)
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %q", format, err, c.want)
			}
			beside, _ := os.ReadDir(filepath.Dir(dir))
			if escaped, _ := os.ReadDir(outside); len(escaped) > 0 || len(beside) > 1 {
				t.Fatalf("%s wrote outside its folder: %v %v", format, escaped, beside)
			}
		}
	}
}
