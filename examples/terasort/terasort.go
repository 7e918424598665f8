// Package terasort is the sort benchmark in three jobs, whose files are those
// of Hadoop's: Generate writes rows, Sort sorts them and Validate checks them.
package terasort

import "github.com/spindle/spindle/mrclient"

// A row is a key and then a value, with nothing between rows.
const (
	keySize = 10
	rowSize = 100
)

// Arrays cross the shuffle by value, so a row costs no allocation.
type (
	key   [keySize]byte
	value [rowSize - keySize]byte
)

// Sort orders rows by their keys. It needs no reducer.
var Sort = mrclient.Job[key, value]{
	Name:       "terasort",
	Summary:    "Sort teragen's rows; the part files, joined in order, are sorted",
	Inputs:     []mrclient.Input[key, value]{mrclient.Read(mrclient.FixedLength(rowSize), cutRow)},
	TotalOrder: true,
	Output:     mrclient.EncodedOutput(appendRow),
}

func cutRow(_ *mrclient.Task, row string, emit func(key, value)) error {
	emit(key([]byte(row)), value([]byte(row[keySize:])))
	return nil
}

func appendRow(dst []byte, k key, v value) []byte { return append(append(dst, k[:]...), v[:]...) }
