package words

import "unsafe"

const pageSize = 4096

// Gaps sets bit i if text[i] is a space, tab, line feed, carriage return or
// form feed, or if i is len(text).
func Gaps(text string) uint64 {
	start := unsafe.StringData(text)
	// Reading past a short text is safe while it stays within the text's page.
	if len(text) == 0 || uintptr(unsafe.Pointer(start))%pageSize > pageSize-Width && len(text) < Width {
		return portableGaps(text)
	}
	end := uint64(1) << len(text)
	return separators(start)&(end-1) | end
}

// separators looks at the 64 bytes from start.
//
//go:noescape
func separators(start *byte) uint64
