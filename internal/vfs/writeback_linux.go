package vfs

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteBack is a hint that does not wait. Sync reports any failure to write.
func startWriteBack(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// forget is a hint to drop from the page cache what has reached the disk.
func forget(file *os.File, offset, length int64) {
	_ = unix.Fadvise(int(file.Fd()), offset, length, unix.FADV_DONTNEED)
}
