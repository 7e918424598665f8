package localizer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spindle/spindle/internal/archive"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/disk"
	"github.com/spindle/spindle/internal/vfs"
	"github.com/spindle/spindle/yarn"
)

// fetch makes the file or the unpacked folder at path, and returns its size.
func (l *Localizer) fetch(ctx context.Context, resource yarn.LocalResource, path string) (int64, error) {
	if resource.Type == yarn.ResourceFile {
		return l.download(ctx, resource, path)
	}
	packed := path + ".packed"
	defer os.Remove(packed)
	if _, err := l.download(ctx, resource, packed); err != nil {
		return 0, err
	}
	size, err := archive.Unpack(ctx, packed, path, l.config.Limits)
	switch {
	case errors.Is(err, archive.ErrTooBig):
		err = fmt.Errorf("%w; the limit is %d (%s)", err, l.config.Limits.Bytes, conf.NMArchiveMaxBytes.Name())
	case errors.Is(err, archive.ErrTooManyEntries):
		err = fmt.Errorf("%w; the limit is %d (%s)", err, l.config.Limits.Entries, conf.NMArchiveMaxEntries.Name())
	}
	return size, err
}

func (l *Localizer) download(ctx context.Context, resource yarn.LocalResource, path string) (int64, error) {
	source, err := l.open(resource)
	if err != nil {
		return 0, err
	}
	defer source.Close()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o555)
	if err != nil {
		return 0, err
	}
	hash := sha256.New()
	var sink io.Writer = hash
	if resource.SHA256 == "" {
		sink = io.Discard
	}
	bufferBytes := int64(256 << 10)
	if resource.Size > 0 {
		bufferBytes = min(bufferBytes, max(resource.Size, 4<<10))
	}
	size, err := io.CopyBuffer(io.MultiWriter(file, sink), interruptible{ctx, source}, make([]byte, bufferBytes))
	if err := errors.Join(err, disk.CloseExecutable(file)); err != nil {
		return 0, err
	}
	if found := hex.EncodeToString(hash.Sum(nil)); resource.SHA256 != "" && !strings.EqualFold(found, resource.SHA256) {
		return 0, fmt.Errorf("it has changed since it was submitted: its SHA-256 is %s, not %s", found, resource.SHA256)
	}
	return size, nil
}

// open opens a resource's source. With no digest to go by, it checks the size and time, where they are given.
func (l *Localizer) open(resource yarn.LocalResource) (io.ReadCloser, error) {
	var path vfs.Path
	if err := path.UnmarshalText([]byte(resource.URL)); err != nil {
		return nil, err
	} else if path.IsZero() {
		return nil, errors.New("it has no URL")
	}
	switch info, err := l.config.FS.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode.IsRegular():
		return nil, errors.New("it is not a plain file; to send a folder, pack it as an ARCHIVE")
	case resource.SHA256 != "":
	case resource.Size > 0 && info.Size != resource.Size:
		return nil, fmt.Errorf("it has changed since it was submitted: it has %d bytes, not %d", info.Size, resource.Size)
	case resource.Modified.UnixMilli() > 0 && info.ModTime.UnixMilli() != resource.Modified.UnixMilli():
		return nil, fmt.Errorf("it has changed since it was submitted: it was modified at %s, not %s",
			info.ModTime.Format(time.RFC3339Nano), resource.Modified.Format(time.RFC3339Nano))
	}
	return l.config.FS.Open(path)
}

// interruptible is a reader that fails once its context has ended.
type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (r interruptible) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.source.Read(buffer)
}
