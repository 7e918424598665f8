package master

import (
	"github.com/sirupsen/logrus"

	"github.com/spindle/spindle/internal/jobevent"
)

// recorder writes history until the first error. The job does not depend on it.
type recorder struct {
	history History
	err     error
}

func (r *recorder) write(event jobevent.Event) {
	if r.err == nil {
		r.err = r.history.Write(event)
	}
}

func (r *recorder) finish() error {
	if r.err != nil {
		return r.err
	}
	return r.history.Finish()
}

// logEvent keeps the master's log readable while the history is unpublished.
func logEvent(log logrus.FieldLogger, event jobevent.Event) {
	switch e := event.(type) {
	case jobevent.JobInited:
		log.WithFields(logrus.Fields{"maps": e.Maps, "reduces": e.Reduces, "uber": e.Uber}).Info("job planned")
	case jobevent.AttemptStarted:
		log.WithFields(logrus.Fields{"attempt": e.Attempt, "container": e.Container, "host": e.Node.Host}).Info("attempt launched")
	case jobevent.AttemptFinished:
		if e.State != jobevent.Succeeded {
			log.WithFields(logrus.Fields{"attempt": e.Attempt, "state": e.State, "cause": e.Diagnostics}).Warn("attempt ended")
		}
	case jobevent.JobFinished:
		log.WithFields(logrus.Fields{"state": e.State, "diagnostics": e.Diagnostics}).Info("job ended")
	}
}
