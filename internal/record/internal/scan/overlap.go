package scan

import (
	"bytes"
	"io"
	"strings"
)

// Overlaps reports whether two matches of delimiter can share bytes, as those
// of "##" do in "###". Which of them ends a record then depends on what came before.
func Overlaps(delimiter string) bool {
	for shift := 1; shift < len(delimiter); shift++ {
		if strings.HasPrefix(delimiter, delimiter[shift:]) {
			return true
		}
	}
	return false
}

// Anchor returns an offset, at or before start, from which a search finds the
// same delimiters as one from the beginning of the file: no match straddles it.
// It leaves file at no particular offset.
func Anchor(file io.ReadSeeker, delimiter string, start int64) (int64, error) {
	if !Overlaps(delimiter) {
		return start, nil
	}
	match := []byte(delimiter)
	reach := int64(len(match) - 1)
	buffer := make([]byte, 2*reach+32<<10)
	var window []byte
	anchor, base := start, start
	for anchor > 0 {
		from := max(anchor-reach, 0)
		if from < base {
			base = max(anchor+reach-int64(len(buffer)), 0)
			if _, err := file.Seek(base, io.SeekStart); err != nil {
				return 0, err
			}
			n, err := io.ReadFull(file, buffer)
			if err != nil && err != io.EOF && err != io.ErrUnexpectedEOF {
				return 0, err
			}
			window = buffer[:n]
		}
		size := int64(len(window))
		n := bytes.Index(window[min(from-base, size):min(anchor+reach-base, size)], match)
		if n < 0 {
			break
		}
		anchor = from + int64(n)
	}
	return anchor, nil
}
