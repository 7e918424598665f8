//go:build !linux

package cache

import "golang.org/x/sys/unix"

func bootID() (string, error) {
	bootTime, err := unix.SysctlRaw("kern.boottime")
	return string(bootTime), err
}
