package archive

import (
	"fmt"
	"strings"
	"time"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/jobevent"
	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/jobhistory/internal/jhist"
)

// summary gives the line of key=value pairs that Hadoop's server logs for a job.
func summary(job *jobevent.Job, c *conf.Conf) string {
	escaper := strings.NewReplacer(`\`, `\\`, `=`, `\=`, `,`, `\,`, "\n", `\n`, "\r", `\r`)
	var pairs []string
	add := func(key string, value any) { pairs = append(pairs, key+"="+escaper.Replace(fmt.Sprint(value))) }
	add("jobId", job.ID)
	add("submitTime", jhist.Millis(job.SubmitTime))
	add("launchTime", jhist.Millis(job.StartTime))
	add("firstMapTaskLaunchTime", jhist.Millis(firstLaunch(job, mrid.Map)))
	add("firstReduceTaskLaunchTime", jhist.Millis(firstLaunch(job, mrid.Reduce)))
	add("finishTime", jhist.Millis(job.FinishTime))
	add("resourcesPerMap", conf.MapMemoryMB.Get(c))
	add("resourcesPerReduce", conf.ReduceMemoryMB.Get(c))
	add("numMaps", job.Maps)
	add("numReduces", job.Reduces)
	// Hadoop spells the next key so.
	add("succededMaps", job.CountTasks(mrid.Map, jobevent.Succeeded))
	add("succeededReduces", job.CountTasks(mrid.Reduce, jobevent.Succeeded))
	add("failedMaps", job.CountTasks(mrid.Map, jobevent.Failed))
	add("failedReduces", job.CountTasks(mrid.Reduce, jobevent.Failed))
	add("killedMaps", job.CountTasks(mrid.Map, jobevent.Killed))
	add("killedReduces", job.CountTasks(mrid.Reduce, jobevent.Killed))
	add("user", job.User)
	add("queue", job.Queue)
	add("status", job.State)
	add("mapSlotSeconds", job.Counters.Get(counters.MillisMaps)/1000)
	add("reduceSlotSeconds", job.Counters.Get(counters.MillisReduces)/1000)
	add("jobName", job.Name)
	return strings.Join(pairs, ",")
}

// javaUTF frames text as Java's writeUTF does, which is how Hadoop reads a
// summary: a 16-bit length, then bytes that never spell NUL or a character
// beyond 16 bits as UTF-8 would.
func javaUTF(text string) []byte {
	const maxBytes = 1<<16 - 1
	text = strings.Map(func(r rune) rune {
		if r == 0 || r > 0xFFFF {
			return '?'
		}
		return r
	}, text)
	text = strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
	return append([]byte{byte(len(text) >> 8), byte(len(text))}, text...)
}

func firstLaunch(job *jobevent.Job, kind mrid.TaskType) time.Time {
	var first time.Time
	for _, attempt := range job.AttemptsOf(kind) {
		if first.IsZero() || attempt.StartTime.Before(first) {
			first = attempt.StartTime
		}
	}
	return first
}
