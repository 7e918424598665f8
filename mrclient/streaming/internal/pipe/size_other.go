//go:build !linux

package pipe

func (end) enlarge() bool { return false }
