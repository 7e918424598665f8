package record

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func markedEncoding(head []byte) encoding.Encoding {
	switch mark := string(head[:min(len(head), 4)]); {
	case mark == "\xff\xfe\x00\x00", mark == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	return nil
}

// unmarkedEncoding names the encoding of UTF-16 text that has no mark, or is
// empty. Read so, such text has no control characters, some ASCII, and mostly
// units whose high byte would be a control character in UTF-8. Neither UTF-8
// with stray NULs nor ordinary binary data is like that.
func unmarkedEncoding(head []byte) string {
	isText := func(order binary.ByteOrder) bool {
		units, low, ascii := len(head)/2, 0, 0
		for i := range units {
			switch unit := order.Uint16(head[2*i:]); {
			case unit < ' ' && unit != '\t' && unit != '\n' && unit != '\r':
				return false
			case unit < 0x80:
				ascii++
				fallthrough
			case unit>>8 < '\t':
				low++
			}
		}
		return len(head)%2 == 0 && ascii >= 4 && 2*low > units
	}
	switch {
	case bytes.IndexByte(head, 0) < 0:
	case isText(binary.LittleEndian):
		return "UTF-16LE"
	case isText(binary.BigEndian):
		return "UTF-16BE"
	}
	return ""
}
