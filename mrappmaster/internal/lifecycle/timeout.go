package lifecycle

import (
	"fmt"
	"time"

	"github.com/spindle/spindle/internal/conf"
)

// startPatience is the least time that a container has to fetch its files and
// ask for work, however short the time-out.
const startPatience = 10 * time.Minute

// FailSilent fails the attempts that have not reported within the time-out, and
// stops their containers. Silence is counted from the first call after an
// attempt's last report, so call it several times in each time-out.
func (j *Job) FailSilent(now time.Time) {
	if j.policy.timeout == 0 {
		return
	}
	for _, c := range j.sortedContainers() {
		a := c.attempt
		if a == nil || a.state != attemptRunning {
			continue
		}
		if a.silentSince.IsZero() {
			a.silentSince = now
		}
		if cause := j.silenceOf(a, now.Sub(a.silentSince)); cause != "" {
			j.endAttempt(now, a, attemptFailed, cause)
			j.stop(c)
			j.afterFailure(now, a, cause, false)
		}
	}
	j.advance(now)
}

// silenceOf is empty while the silence is to be borne.
func (j *Job) silenceOf(a *attempt, silence time.Duration) (cause string) {
	limit, key := j.policy.timeout, conf.TaskTimeout.Name()
	switch {
	case a.handedOut && silence >= limit:
		return fmt.Sprintf("The task timed out: for %v it read no record, wrote none, and set no status or counter. "+
			"Have it set its status now and then, or raise %s (now %d; 0 means never).", limit, key, limit.Milliseconds())
	case silence >= max(limit, startPatience):
		return fmt.Sprintf("The task timed out: its process did not start within %v. To wait longer, raise %s.", max(limit, startPatience), key)
	}
	return ""
}
