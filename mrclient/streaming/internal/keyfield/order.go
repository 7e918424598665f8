package keyfield

import (
	"bytes"
	"encoding/binary"
)

// The first byte of a part's encoding.
const (
	missing = iota
	negative
	zero
	positive
	text
)

// AppendSortKey appends bytes that sort as KeyFieldBasedComparator sorts the
// key. They are each part, encoded so that none is the prefix of another and
// complemented if reversed; the key itself, which breaks ties; and the length
// of the parts, by which Original finds the key.
func (s *Spec) AppendSortKey(dst, key []byte) []byte {
	begin := len(dst)
	for _, part := range s.Parts {
		start := len(dst)
		switch content, found := s.cut(key, part); {
		case !found:
			dst = append(dst, missing)
		case part.Numeric:
			dst = appendNumber(dst, content)
		default:
			dst = appendText(dst, content)
		}
		if part.Reverse {
			complement(dst[start:])
		}
	}
	return binary.BigEndian.AppendUint32(append(dst, key...), uint32(len(dst)-begin))
}

// Original returns the key within a sort key.
func Original(sortKey []byte) []byte {
	end := len(sortKey) - 4
	return sortKey[binary.BigEndian.Uint32(sortKey[end:]):end]
}

func appendText(dst, content []byte) []byte {
	dst = append(dst, text)
	for {
		before, after, found := bytes.Cut(content, []byte{0})
		if dst = append(dst, before...); !found {
			return append(dst, 0, 0)
		}
		dst, content = append(dst, 0, 1), after
	}
}

// appendNumber reads a minus sign, digits and a fraction, of any length, and
// ignores what follows. Text that starts otherwise is zero.
func appendNumber(dst, content []byte) []byte {
	content, minus := bytes.CutPrefix(content, []byte("-"))
	whole, fraction := leadingDigits(content), []byte(nil)
	if rest, found := bytes.CutPrefix(content[len(whole):], []byte(".")); found {
		fraction = bytes.TrimRight(leadingDigits(rest), "0")
	}
	if whole = bytes.TrimLeft(whole, "0"); len(whole)+len(fraction) == 0 {
		return append(dst, zero)
	}
	start := len(dst)
	dst = append(dst, positive, byte(min(len(whole), 0xFF)))
	if len(whole) >= 0xFF {
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(whole)))
	}
	dst = append(append(append(dst, whole...), fraction...), 0)
	if minus {
		complement(dst[start:])
		dst[start] = negative
	}
	return dst
}

func leadingDigits(content []byte) []byte {
	for i, b := range content {
		if b < '0' || b > '9' {
			return content[:i]
		}
	}
	return content
}

func complement(encoded []byte) {
	for i := range encoded {
		encoded[i] ^= 0xFF
	}
}
