//go:build !linux

package vfs

import "os"

// startWriteBack has no system call here: Sync does all the work.
func startWriteBack(*os.File, int64, int64) {}

func forget(*os.File, int64, int64) {}
