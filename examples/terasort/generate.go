package terasort

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"
	"strings"

	"github.com/spindle/spindle/mrclient"
)

// Generate writes rows with random keys. They are the same on every run,
// however many maps share the work.
var Generate = mrclient.Driver[struct{}]{
	Name:    "teragen",
	Summary: "Write 100-byte rows for terasort, a file for each of mapreduce.job.maps",
	Usage:   "ROWS OUT",
	Jobs:    []mrclient.Program{generate}, Detachable: true,
	Run: func(s *mrclient.Session, _ struct{}, args []string) error {
		if len(args) != 2 {
			return mrclient.ErrUsage
		}
		rows, ok := parseRows(args[0])
		if !ok {
			return fmt.Errorf("%w: ROWS is %q, not a count such as 5000, 10k, 10m, 10b or 1t", mrclient.ErrUsage, args[0])
		}
		setting := cmp.Or(s.Setting("mapreduce.job.maps"), "2")
		maps, err := strconv.ParseUint(setting, 10, 31)
		if err != nil || maps == 0 {
			return fmt.Errorf("%w: mapreduce.job.maps is %q, not a number from 1 up", mrclient.ErrUsage, setting)
		}
		_, err = s.Run(generate.With(workload{rows, maps}), nil, args[1])
		return err
	},
}

func parseRows(text string) (rows uint64, ok bool) {
	unit := uint64(1)
	for suffix, size := range map[string]uint64{"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12} {
		if digits, found := strings.CutSuffix(text, suffix); found {
			text, unit = digits, size
			break
		}
	}
	rows, err := strconv.ParseUint(text, 10, 64)
	return rows * unit, err == nil && rows <= math.MaxInt64/unit
}

// workload is what the maps share.
type workload struct{ Rows, Maps uint64 }

var generate = mrclient.Define("teragen", "", workload{}, func(work workload) (mrclient.Job[[]byte, struct{}], error) {
	return mrclient.Job[[]byte, struct{}]{
		Inputs:  []mrclient.Input[[]byte, struct{}]{mrclient.Generate(int(work.Maps), work.emitShare)},
		MapOnly: true,
		Output:  mrclient.EncodedOutput(func(dst, row []byte, _ struct{}) []byte { return append(dst, row...) }),
	}, nil
})

// firstRow is Rows*index/Maps, rounded up, in a form that cannot overflow.
func (w workload) firstRow(index int) uint64 {
	return w.Rows/w.Maps*uint64(index) + (w.Rows%w.Maps*uint64(index)+w.Maps-1)/w.Maps
}

const rowsPerBatch = 1 << 16

func (w workload) emitShare(t *mrclient.Task, index int, emit func([]byte, struct{})) error {
	checksum := t.Counter("org.apache.hadoop.examples.terasort.TeraGen$Counters", "CHECKSUM")
	number, end := w.firstRow(index), w.firstRow(index+1)
	random, row := randomAfter(number), []byte(blankRow)
	for number < end && t.Context().Err() == nil {
		var sum int64
		for stop := min(end, number+rowsPerBatch); number < stop; number++ {
			random = gensort.from(random)
			fill(row, number, random)
			sum += int64(crc32.ChecksumIEEE(row))
			emit(row, struct{}{})
		}
		checksum.Add(sum)
	}
	return t.Context().Err()
}

// blankRow has the bytes that all rows share. K stands for the key, N for the
// row's number in hexadecimal, and F for filler.
const blankRow = "KKKKKKKKKK\x00\x11" + "0000000000000000NNNNNNNNNNNNNNNN\x88\x99\xAA\xBB" +
	"FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF\xCC\xDD\xEE\xFF"

// fill takes the key from random's top ten bytes, and the filler from its last
// twelve hexadecimal digits, each four times over.
func fill(row []byte, number uint64, random uint128) {
	const digits = "0123456789ABCDEF"
	binary.BigEndian.PutUint64(row, random.High)
	binary.BigEndian.PutUint16(row[8:], uint16(random.Low>>48))
	for at := 43; at >= 28; at, number = at-1, number>>4 {
		row[at] = digits[number&15]
	}
	for at, filler := 92, random.Low; at >= 48; at, filler = at-4, filler>>4 {
		binary.LittleEndian.PutUint32(row[at:], uint32(digits[filler&15])*0x01010101)
	}
}
