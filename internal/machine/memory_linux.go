package machine

import (
	"os"
	"syscall"
)

// Memory is the bytes of memory that this process and its children can use.
func Memory() (int64, error) {
	var info syscall.Sysinfo_t
	if err := syscall.Sysinfo(&info); err != nil {
		return 0, os.NewSyscallError("sysinfo", err)
	}
	return min(int64(info.Totalram)*int64(info.Unit), cgroupMemoryLimit(os.DirFS("/"))), nil
}
