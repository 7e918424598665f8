package sidefile

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/spindle/spindle/internal/vfs"
)

// maxDepth is how deep a folder may nest. It also ends a loop of links.
const maxDepth = 32

// AsFile calls use with a source as one file. A folder, which no NodeManager
// takes, is packed into a temporary archive whose bytes depend only on its content.
func (s Source) AsFile(fsys vfs.FS, use func(Source) error) error {
	if !s.IsDir() {
		return use(s)
	}
	packed, err := os.CreateTemp("", "spindle-folder-*.tar")
	if err != nil {
		return err
	}
	defer os.Remove(packed.Name())
	temporary := vfs.LocalPath(packed.Name())
	p := packer{fsys: fsys, out: tar.NewWriter(packed), own: temporary}
	if err := errors.Join(p.addFolder(s.Path, ".", 0), p.out.Close(), packed.Close()); err != nil {
		return fmt.Errorf("the side file %s: %w", s.Path.Display(), err)
	}
	info, err := fsys.Stat(temporary)
	if err != nil {
		return err
	}
	return use(Source{Info: info, Link: s.Link, Archive: true})
}

type packer struct {
	fsys vfs.FS
	out  *tar.Writer
	// own is the archive being written, which the folder may hold.
	own vfs.Path
}

func (p packer) addFolder(dir vfs.Path, name string, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("%s is more than %d folders deep, as when a link leads to its own folder", name, maxDepth)
	}
	entries, err := p.fsys.List(dir)
	if err != nil {
		return err
	}
	if err := p.out.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755}); err != nil {
		return err
	}
	for _, entry := range entries {
		switch member := path.Join(name, entry.Path.Base()); {
		case entry.Path == p.own:
		case entry.IsDir():
			err = p.addFolder(entry.Path, member, depth+1)
		case entry.Mode.IsRegular():
			err = p.addFile(entry, member)
		default:
			err = fmt.Errorf("%s is a broken link, a pipe or a device: remove it", member)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p packer) addFile(info vfs.Info, name string) error {
	file, err := p.fsys.Open(info.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := p.out.WriteHeader(&tar.Header{Name: name, Size: info.Size, Mode: 0o555}); err != nil {
		return err
	}
	_, err = io.Copy(p.out, file)
	return err
}
