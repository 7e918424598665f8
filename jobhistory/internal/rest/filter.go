package rest

import (
	"errors"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/spindle/spindle/internal/web"
	"github.com/spindle/spindle/jobhistory/internal/archive"
	"github.com/spindle/spindle/jobhistory/internal/jhist"
)

// filter is the query of the job list. Empty text matches everything.
type filter struct {
	user, queue, state string
	started, finished  period
	limit              int64
}

// period is in milliseconds, and includes both ends.
type period struct{ begin, end int64 }

func parseFilter(query url.Values) (filter, error) {
	f := filter{user: query.Get("user"), queue: query.Get("queue"), state: query.Get("state")}
	var limitErr, startedErr, finishedErr, stateErr error
	f.limit, limitErr = parseNumber(query, "limit", 1, math.MaxInt64)
	f.started, startedErr = parsePeriod(query, "startedTime")
	f.finished, finishedErr = parsePeriod(query, "finishedTime")
	// Hadoop accepts all its job states, though history holds only final ones.
	states := []string{"NEW", "INITED", "RUNNING", "SUCCEEDED", "FAILED", "KILLED", "ERROR"}
	if f.state != "" && !slices.Contains(states, f.state) {
		stateErr = web.BadRequest("state must be one of %v, not %q", states, f.state)
	}
	return f, errors.Join(limitErr, startedErr, finishedErr, stateErr)
}

func parsePeriod(query url.Values, prefix string) (period, error) {
	begin, err := parseNumber(query, prefix+"Begin", 0, 0)
	if err != nil {
		return period{}, err
	}
	end, err := parseNumber(query, prefix+"End", begin, math.MaxInt64)
	return period{begin, end}, err
}

func parseNumber(query url.Values, name string, least, fallback int64) (int64, error) {
	text := query.Get(name)
	if text == "" {
		return fallback, nil
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < least {
		return 0, web.BadRequest("%s must be a whole number, at least %d, not %q", name, least, text)
	}
	return value, nil
}

func (f filter) matches(job archive.Entry) bool {
	return (f.user == "" || f.user == job.User) &&
		(f.queue == "" || f.queue == job.Queue) &&
		(f.state == "" || f.state == string(job.State)) &&
		f.started.contains(job.StartTime) && f.finished.contains(job.FinishTime)
}

func (p period) contains(t time.Time) bool {
	return p.begin <= jhist.Millis(t) && jhist.Millis(t) <= p.end
}
