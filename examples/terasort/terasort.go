// Package terasort is the sort benchmark in three jobs, whose files are those
// of Hadoop's: Generate writes rows, Sort sorts them and Validate checks them.
package terasort

import "github.com/spindle/spindle/mrclient"

// A row is a key and then a value, with nothing between rows.
const (
	keySize = 10
	rowSize = 100
)

// Sort orders rows by their keys. It needs no reducer.
var Sort = mrclient.Job[string, string]{
	Name:       "terasort",
	Summary:    "Sort teragen's rows; the part files, joined in order, are sorted",
	Inputs:     []mrclient.Input[string, string]{mrclient.Read(mrclient.FixedLength(rowSize), cutRow)},
	TotalOrder: true,
	Output:     mrclient.EncodedOutput(appendRow),
}

func cutRow(_ *mrclient.Task, row string, emit func(string, string)) error {
	emit(row[:keySize], row[keySize:])
	return nil
}

func appendRow(dst []byte, key, value string) []byte { return append(append(dst, key...), value...) }
