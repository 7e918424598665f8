// Package words finds the gaps between words, 64 bytes at a time.
package words

// Width is how many bytes one call of Gaps looks at.
const Width = 64

// portableGaps is Gaps, a byte at a time.
func portableGaps(text string) uint64 {
	const separators uint64 = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\r' | 1<<'\f'
	var gaps uint64
	// Not min: Go 1.26 for amd64 can miscompile it beside a shift by the same length.
	for i := 0; i < len(text) && i < Width; i++ {
		gaps |= separators >> text[i] & 1 << i
	}
	return gaps | 1<<len(text)
}
