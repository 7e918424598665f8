// Package record finds a job's input, cuts it into splits, and reads and
// writes records in the file formats that jobs use.
package record

import (
	"math"

	"github.com/spindle/spindle/internal/vfs"
)

// Split is the input of one map.
type Split struct {
	// Input says which of the job's inputs the ranges belong to.
	Input int
	// Ranges has several entries when small files are packed together.
	Ranges []Range
	// Replicas are the places that hold most of the bytes, best first.
	Replicas []vfs.Replica
}

// Range is a stretch of one file. It owns the records that follow a line end
// in it, and at offset 0 the first.
type Range struct {
	File   vfs.Path
	Offset int64
	Length int64
}

func (r Range) end() int64 { return r.Offset + min(r.Length, math.MaxInt64-r.Offset) }

// Size is the number of stored bytes in the split.
func (s Split) Size() int64 {
	var size int64
	for _, r := range s.Ranges {
		size += r.Length
	}
	return size
}
