package record

import (
	"fmt"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

// BadFolder is where in its output a job keeps the bad records that it skipped.
const BadFolder = "_bad"

// CorruptError says that a file's content cannot be read as the job asks: it
// is damaged, in another format or over a limit. Trying again would not help.
type CorruptError struct {
	File vfs.Path
	// Offset is where the bad record starts or, for damaged compressed data,
	// how many stored bytes had been read when the damage showed.
	Offset int64
	// Line counts from 1, and is 0 if it is not known.
	Line  int64
	Cause error
	// Skippable says that only one record is at fault, and that its reader can go on.
	Skippable bool
}

func (e *CorruptError) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s, line %d, byte %d: %v", e.File.Display(), e.Line, e.Offset, e.Cause)
	}
	return fmt.Sprintf("%s, byte %d: %v", e.File.Display(), e.Offset, e.Cause)
}

func (e *CorruptError) Unwrap() error { return e.Cause }

func tooLong(limit int64) error {
	return fmt.Errorf("a record is longer than %d bytes: raise %s", limit, conf.MaxRecordSize.Name())
}

// TooManyBad is the failure of a job that has more bad records than limit.
func TooManyBad(first error, limit int) error {
	if limit == 0 {
		return fmt.Errorf("%w\n  to skip bad records, and keep them in the output, set %s to how many may be", first, conf.MaxBadRecords.Name())
	}
	return fmt.Errorf("%w\n  that was the first bad record, and there are more than %d: mend them, or raise %s", first, limit, conf.MaxBadRecords.Name())
}
