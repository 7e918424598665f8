package terasort

import (
	"fmt"
	"hash/crc32"
	"iter"

	"github.com/spindle/spindle/mrclient"
)

// Validate checks that rows are in order, within each file and from one file
// to the next. Its report has a line for each row that is not, and the sum of
// the rows' CRC-32s, which no reordering changes.
var Validate = mrclient.Driver[struct{}]{
	Name:    "teravalidate",
	Summary: "Check that terasort's rows are in order, and report their checksum",
	Usage:   "IN REPORT",
	Jobs:    []mrclient.Program{validate},
	Run: func(s *mrclient.Session, _ struct{}, args []string) error {
		if len(args) != 2 {
			return mrclient.ErrUsage
		}
		result, err := s.Run(validate, args[:1], args[1])
		if count := result.Counters[counterGroup][misordered]; err == nil && count > 0 {
			return fmt.Errorf("%s is not sorted; %s lists the rows that are out of order, %d in all", args[0], args[1], count)
		}
		return err
	},
}

const counterGroup, misordered = "TeraValidate", "MISORDERED_ROWS"

var validate = mrclient.Job[place, run]{
	Name:    "teravalidate",
	Inputs:  []mrclient.Input[place, run]{mrclient.ReadAll(mrclient.FixedLength(rowSize), findRuns)},
	Reducer: mrclient.ReduceAll(compareRuns),
	Reduces: 1,
}

// place is where a run starts. As the key, it brings runs to the reducer in
// the order of the input, however that was split.
type place struct {
	File   string
	Offset int64
}

// run is a stretch of one file whose rows are in order.
type run struct {
	First, Last string
	Size        int64
	Checksum    uint128
}

func findRuns(t *mrclient.Task, rows iter.Seq[string], emit func(place, run)) error {
	var start place
	var current run
	scratch := make([]byte, rowSize)
	for row := range rows {
		here, key := place{t.File(), t.Offset()}, row[:keySize]
		if here != (place{start.File, start.Offset + current.Size}) || key < current.Last {
			if current.Size > 0 {
				emit(start, current)
			}
			start, current = here, run{First: key}
		}
		current.Last = key
		current.Size += rowSize
		copy(scratch, row) // the checksum wants bytes, and a conversion would allocate
		current.Checksum = current.Checksum.plus(uint128{Low: uint64(crc32.ChecksumIEEE(scratch))})
	}
	if current.Size > 0 {
		emit(start, current)
	}
	return nil
}

func compareRuns(t *mrclient.Task, starts iter.Seq2[place, mrclient.Values[run]], emit func(string, string)) error {
	var last string
	var checksum uint128
	faults := t.Counter(counterGroup, misordered)
	for start, runs := range starts {
		for current := range runs.All() {
			if current.First < last {
				faults.Add(1)
				emit("error", fmt.Sprintf("misorder at offset %d of %s: the key %x follows %x", start.Offset, start.File, current.First, last))
			}
			last, checksum = current.Last, checksum.plus(current.Checksum)
		}
	}
	emit("checksum", checksum.hex())
	return nil
}
