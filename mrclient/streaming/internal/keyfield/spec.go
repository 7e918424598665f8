// Package keyfield sorts and partitions keys by their fields, as Hadoop's
// KeyFieldBasedComparator and KeyFieldBasedPartitioner do.
package keyfield

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Spec picks parts of a key.
type Spec struct {
	Separator []byte
	Parts     []Part
}

// Part is one -k option. Fields and characters count from 1.
type Part struct {
	Field, Char int
	// EndField 0 is the key's end, and EndChar 0 the field's.
	EndField, EndChar int
	Numeric, Reverse  bool
}

// Parse reads options in the style of sort: -kF[.C][nr][,F[.C][nr]], -n and -r.
func Parse(options, separator string) (Spec, error) {
	spec, whole := Spec{Separator: []byte(separator)}, Part{Field: 1, Char: 1}
	words := strings.Fields(options)
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-n" || word == "-r" || word == "-nr" || word == "-rn":
			whole.Numeric = whole.Numeric || strings.Contains(word, "n")
			whole.Reverse = whole.Reverse || strings.Contains(word, "r")
		case word == "-k" && i+1 < len(words):
			words[i+1] = word + words[i+1]
		default:
			part, ok := parsePart(word)
			if !ok {
				return Spec{}, fmt.Errorf("%q is not -n, -r, or of the form -kFIELD[.CHAR][nr][,FIELD[.CHAR][nr]], counting from 1", word)
			}
			spec.Parts = append(spec.Parts, part)
		}
	}
	for i, part := range spec.Parts {
		if !part.Numeric && !part.Reverse {
			spec.Parts[i].Numeric, spec.Parts[i].Reverse = whole.Numeric, whole.Reverse
		}
	}
	if len(spec.Parts) == 0 && len(words) > 0 {
		spec.Parts = []Part{whole}
	}
	return spec, nil
}

func parsePart(word string) (Part, bool) {
	match := regexp.MustCompile(`^-k(\d{1,9})(?:\.(\d{1,9}))?[nr]*(?:,(\d{1,9})(?:\.(\d{1,9}))?[nr]*)?$`).FindStringSubmatch(word)
	if match == nil {
		return Part{}, false
	}
	part := Part{Char: 1, Numeric: strings.Contains(word, "n"), Reverse: strings.Contains(word, "r")}
	for i, number := range []*int{&part.Field, &part.Char, &part.EndField, &part.EndChar} {
		if digits := match[i+1]; digits != "" {
			*number, _ = strconv.Atoi(digits) // nine digits fit
		}
	}
	return part, part.Field > 0 && part.Char > 0
}

// cut returns a part of a key, or false if it begins beyond the key's end. A
// count of characters may run on into later fields.
func (s *Spec) cut(key []byte, part Part) ([]byte, bool) {
	start, found := s.fieldStart(key, part.Field)
	if !found || part.Char > len(key)-start {
		return nil, false
	}
	start += part.Char - 1
	end := len(key)
	if last, found := s.fieldStart(key, part.EndField); found && part.EndField > 0 {
		if part.EndChar > 0 {
			end = last + min(part.EndChar, end-last)
		} else if length := bytes.Index(key[last:], s.Separator); length >= 0 {
			end = last + length
		}
	}
	return key[start:max(start, end)], true
}

func (s *Spec) fieldStart(key []byte, field int) (start int, found bool) {
	for ; field > 1; field-- {
		length := bytes.Index(key[start:], s.Separator)
		if length < 0 {
			return 0, false
		}
		start += length + len(s.Separator)
	}
	return start, true
}
