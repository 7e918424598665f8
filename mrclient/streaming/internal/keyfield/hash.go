package keyfield

import (
	"unicode/utf16"
	"unicode/utf8"
)

// Hash is what KeyFieldBasedPartitioner partitions a key by.
func (s *Spec) Hash(key []byte) (hash int32) {
	if len(s.Parts) == 0 {
		return javaStringHash(key)
	}
	for _, part := range s.Parts {
		text, _ := s.cut(key, part)
		for _, b := range text {
			hash = 31*hash + int32(int8(b))
		}
	}
	return hash
}

func javaStringHash(text []byte) (hash int32) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if text = text[size:]; utf16.RuneLen(r) == 2 {
			var high rune
			high, r = utf16.EncodeRune(r)
			hash = 31*hash + high
		}
		hash = 31*hash + r
	}
	return hash
}
