package staging

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"strings"

	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/vfs"
)

const (
	// ClaimPrefix starts the name of a claim. Its digest follows, in hexadecimal.
	ClaimPrefix = "uses-"
	// ReplayPrefix starts the name of a replay folder. Its job's ID follows.
	ReplayPrefix = "replay-"
)

// Claim keeps the staged file with a digest from eviction, for as long as dir,
// which is one of the folders in Jobs, lasts.
func Claim(fsys vfs.FS, dir vfs.Path, digest []byte) error {
	return fsys.MkdirAll(dir.Join(ClaimPrefix+hex.EncodeToString(digest)), 0o700)
}

// Replay is the folder that outlives a job whose maps have failed, and holds
// what it takes to run them again.
type Replay struct{ vfs.Path }

// ReplayOf names a job's replay folder, which need not exist.
func ReplayOf(jobs vfs.Path, job mrid.JobID) Replay {
	return Replay{jobs.Join(ReplayPrefix + job.String())}
}

// File names the record of one attempt.
func (r Replay) File(attempt mrid.AttemptID) vfs.Path { return r.Join(attempt.String() + ".json") }

// Attempts lists those that have a record.
func (r Replay) Attempts(fsys vfs.FS) ([]mrid.AttemptID, error) {
	entries, err := fsys.List(r.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var attempts []mrid.AttemptID
	for _, entry := range entries {
		if id, err := mrid.ParseAttemptID(strings.TrimSuffix(entry.Path.Base(), ".json")); err == nil {
			attempts = append(attempts, id)
		}
	}
	return attempts, nil
}
