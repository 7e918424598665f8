package record

import (
	"fmt"

	"github.com/spindle/spindle/internal/vfs"
)

// CorruptError says that a file's content cannot be read as the job asks: it
// is damaged, in another format or over a limit. Trying again would not help.
type CorruptError struct {
	File vfs.Path
	// Offset is where the bad record starts or, for damaged compressed data,
	// how many stored bytes had been read when the damage showed.
	Offset int64
	Cause  error
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("%s, byte %d: %v", e.File.Display(), e.Offset, e.Cause)
}

func (e *CorruptError) Unwrap() error { return e.Cause }
