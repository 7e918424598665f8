package sidefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spindle/spindle/internal/archive"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/disk"
	"github.com/spindle/spindle/internal/vfs"
)

// Localize puts a side file in the folder dir as a NodeManager would: read-only,
// executable, and unpacked if it is an archive.
func (s Source) Localize(ctx context.Context, fsys vfs.FS, c *conf.Conf, dir string) error {
	return s.AsFile(fsys, func(file Source) error {
		target := filepath.Join(dir, file.Link)
		var err error
		if file.Archive {
			err = unpack(ctx, fsys, c, file.Path, target)
		} else {
			err = download(fsys, file.Path, target)
		}
		if err != nil {
			return fmt.Errorf("the side file %s: %w", s.Path.Display(), err)
		}
		return nil
	})
}

func unpack(ctx context.Context, fsys vfs.FS, c *conf.Conf, from vfs.Path, to string) error {
	scratch, err := os.MkdirTemp(filepath.Dir(to), "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	packed := filepath.Join(scratch, "packed")
	if err := download(fsys, from, packed); err != nil {
		return err
	}
	_, err = archive.Unpack(ctx, packed, to, archive.Limits{Bytes: conf.NMArchiveMaxBytes.Get(c), Entries: conf.NMArchiveMaxEntries.Get(c)})
	return err
}

func download(fsys vfs.FS, from vfs.Path, to string) error {
	source, err := fsys.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o555)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, disk.CloseExecutable(file))
}
