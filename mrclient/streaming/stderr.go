package streaming

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/mrclient"
	"github.com/spindle/spindle/mrclient/streaming/internal/pipe"
)

// tailSize holds a traceback.
const tailSize = 2 << 10

// stderr acts on a program's reporter lines, and copies the others to the container's log.
type stderr struct {
	task                        *mrclient.Task
	counterPrefix, statusPrefix []byte
	// counters are by "group,name".
	counters map[string]mrclient.Counter
	// tail is the end of what was copied.
	tail []byte
}

func newStderr(t *mrclient.Task) *stderr {
	prefix := conf.StreamReporterPrefix.Get(attemptOf(t).Job.Conf)
	return &stderr{
		task: t, counterPrefix: []byte(prefix + "counter:"), statusPrefix: []byte(prefix + "status:"),
		counters: map[string]mrclient.Counter{},
	}
}

func (s *stderr) take(block []byte) error {
	attemptOf(s.task).Pulse.Beat()
	kept := len(s.tail)
	for line := range pipe.Lines(block) {
		if status, found := bytes.CutPrefix(line, s.statusPrefix); found {
			s.task.SetStatus(string(bytes.TrimSpace(status)))
		} else if report, found := bytes.CutPrefix(line, s.counterPrefix); !found || !s.count(bytes.TrimSpace(report)) {
			s.tail = append(append(s.tail, line...), '\n')
		}
	}
	if len(s.tail) > kept {
		_, _ = os.Stderr.Write(s.tail[kept:]) // a full log is no reason to fail
		s.tail = append(s.tail[:0], s.tail[max(len(s.tail)-tailSize, 0):]...)
	}
	return nil
}

// count reports whether it was given GROUP,NAME,AMOUNT.
func (s *stderr) count(report []byte) bool {
	if bytes.Count(report, []byte(",")) != 2 {
		return false
	}
	at := bytes.LastIndexByte(report, ',')
	amount, err := strconv.ParseInt(string(report[at+1:]), 10, 64)
	if err != nil {
		return false
	}
	counter, found := s.counters[string(report[:at])]
	if !found {
		id := string(report[:at])
		group, name, _ := strings.Cut(id, ",")
		counter = s.task.Counter(group, name)
		if len(s.counters) < maxRemembered {
			s.counters[id] = counter
		}
	}
	counter.Add(amount)
	return true
}

// maxRemembered bounds the names kept, since many long ones are cut to one counter.
const maxRemembered = 1000

// quote continues a sentence about the program's end.
func (s *stderr) quote() string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(s.tail), "?"))
	switch {
	case text == "":
		return ", and wrote nothing to standard error"
	case len(s.tail) == tailSize:
		text = "..." + text
	case !strings.Contains(text, "\n"):
		return ": " + text
	}
	return ". Its standard error ends:\n    " + strings.ReplaceAll(text, "\n", "\n    ")
}
