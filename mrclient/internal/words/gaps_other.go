//go:build !amd64

package words

// Gaps sets bit i if text[i] is a space, tab, line feed, carriage return or
// form feed, or if i is len(text).
func Gaps(text string) uint64 { return portableGaps(text) }
