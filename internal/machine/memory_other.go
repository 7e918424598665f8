//go:build !linux

package machine

import "golang.org/x/sys/unix"

// Memory is the bytes of memory that this process and its children can use.
func Memory() (int64, error) {
	bytes, err := unix.SysctlUint64("hw.memsize")
	return int64(bytes), err
}
