// Package columns finds a table's columns by name, and decodes its rows into structs.
package columns

import (
	"fmt"
	"strings"
	"sync"
	"unicode"
)

// shownColumns bounds the names that an error lists.
const shownColumns = 40

// ambiguous stands for the index of a name that several columns have.
const ambiguous = -1

// Header is the columns of one file. It is safe for concurrent use.
type Header struct {
	width int
	// names is nil if the file has no header.
	names        []string
	exact, loose map[string]int
	// found remembers loose matches, which cost an allocation to work out.
	found sync.Map
}

// NewHeader takes a file's first row, which may name the columns.
func NewHeader(first []string, named bool) *Header {
	h := &Header{width: len(first), exact: map[string]int{}, loose: map[string]int{}}
	if !named {
		return h
	}
	add := func(indexes map[string]int, name string, index int) {
		if _, taken := indexes[name]; taken {
			index = ambiguous
		}
		indexes[name] = index
	}
	h.names = first
	for index, name := range first {
		add(h.exact, name, index)
		add(h.loose, loosen(name), index)
	}
	return h
}

func loosen(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Names is nil if the file has no header.
func (h *Header) Names() []string {
	if h == nil {
		return nil
	}
	return h.names
}

// Find returns the index of the one column with a name.
func (h *Header) Find(name string) (int, error) {
	if h.Names() == nil {
		return 0, fmt.Errorf("no column is called %q, since there is no header: use the row's Fields", name)
	}
	index, known := h.exact[name]
	if !known {
		if index, known := h.found.Load(name); known {
			return index.(int), nil //nolint:forcetypeassert // only ints are stored
		}
		if index, known = h.loose[loosen(name)]; known && index != ambiguous {
			h.found.Store(name, index)
		}
	}
	switch shown := h.names[:min(len(h.names), shownColumns)]; {
	case !known:
		return 0, fmt.Errorf("no column is called %q: the header has %.60q", name, shown)
	case index == ambiguous:
		return 0, fmt.Errorf("several columns are called %q: rename all but one in the header, which has %.60q", name, shown)
	}
	return index, nil
}
