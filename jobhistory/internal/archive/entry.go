package archive

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spindle/spindle/internal/jobevent"
	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/vfs"
	"github.com/spindle/spindle/jobhistory/internal/jhist"
)

const (
	historySuffix = ".jhist"
	// emptyField stands in a file's name for text that is empty.
	emptyField = "NA"
	// maxJobNameBytes is how much of a job's encoded name its file's name holds.
	maxJobNameBytes = 50
	// maxFileNameBytes leaves room for a temporary suffix within the 255 bytes
	// that file systems allow.
	maxFileNameBytes = 240
)

// Entry is what the name of a .jhist file says, which is enough to list the
// job without opening it.
type Entry struct {
	ID mrid.JobID
	// Name may be cut short.
	Name       string
	User       string
	Queue      string
	State      jobevent.State
	SubmitTime time.Time
	StartTime  time.Time
	FinishTime time.Time
	// Maps and Reduces count the tasks that succeeded.
	Maps    int
	Reduces int

	file vfs.Path
}

// EntryOf describes a finished job.
func EntryOf(job *jobevent.Job) Entry {
	return Entry{
		ID: job.ID, Name: job.Name, User: job.User, Queue: job.Queue, State: job.State,
		SubmitTime: job.SubmitTime, StartTime: job.StartTime, FinishTime: job.FinishTime,
		Maps: job.CountTasks(mrid.Map, jobevent.Succeeded), Reduces: job.CountTasks(mrid.Reduce, jobevent.Succeeded),
	}
}

func (e Entry) fileName() string {
	format := func(user, queue string) string {
		return fmt.Sprintf("%s-%d-%s-%s-%d-%d-%d-%s-%s-%d%s", e.ID, jhist.Millis(e.SubmitTime), user,
			encodeField(e.Name, maxJobNameBytes), jhist.Millis(e.FinishTime), e.Maps, e.Reduces, e.State, queue,
			jhist.Millis(e.StartTime), historySuffix)
	}
	room := maxFileNameBytes - len(format("", ""))
	user := encodeField(e.User, room/2)
	return format(user, encodeField(e.Queue, room-len(user)))
}

// parseEntry is false for any file but a well-named .jhist.
func parseEntry(file vfs.Path) (Entry, bool) {
	stem, valid := strings.CutSuffix(file.Base(), historySuffix)
	fields := strings.Split(stem, "-")
	if !valid || len(fields) != 10 {
		return Entry{}, false
	}
	text := func(at int) string {
		value, err := url.QueryUnescape(fields[at])
		valid = valid && err == nil
		if fields[at] == emptyField {
			return ""
		}
		return value
	}
	number := func(at int) int64 {
		value, err := strconv.ParseInt(text(at), 10, 64)
		valid = valid && err == nil
		return value
	}
	id, idErr := mrid.ParseJobID(fields[0])
	state, stateErr := jhist.FinalState(fields[7])
	entry := Entry{
		ID: id, SubmitTime: jhist.Time(number(1)), User: text(2), Name: text(3), FinishTime: jhist.Time(number(4)),
		Maps: int(number(5)), Reduces: int(number(6)), State: state, Queue: text(8), StartTime: jhist.Time(number(9)),
		file: file,
	}
	return entry, valid && idErr == nil && stateErr == nil
}

// encodeField form-encodes as many whole characters as fit in limit bytes.
func encodeField(text string, limit int) string {
	if text == emptyField {
		return "%4EA"
	}
	var encoded strings.Builder
	for _, r := range text {
		piece := strings.ReplaceAll(url.QueryEscape(string(r)), "-", "%2D")
		if encoded.Len()+len(piece) > limit {
			break
		}
		encoded.WriteString(piece)
	}
	return cmp.Or(encoded.String(), emptyField)
}

// supersedes picks between two files of one job, left by two attempts of its
// MRAppMaster. A file also supersedes itself, since it may have moved.
func (e Entry) supersedes(other Entry) bool { return !e.FinishTime.Before(other.FinishTime) }
