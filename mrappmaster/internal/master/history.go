package master

import (
	"github.com/sirupsen/logrus"

	"github.com/spindle/spindle/internal/jobevent"
)

// recorderBacklog is how many events the job may run ahead of its history.
const recorderBacklog = 256

// recorder writes history beside the job, until the first error. The job does not depend on it.
type recorder struct {
	events   chan jobevent.Event
	finished chan error
}

func startRecorder(history History) recorder {
	r := recorder{events: make(chan jobevent.Event, recorderBacklog), finished: make(chan error)}
	go func() {
		var err error
		for event := range r.events {
			if err == nil {
				err = history.Write(event)
			}
		}
		if err == nil {
			err = history.Finish()
		}
		r.finished <- err
	}()
	return r
}

func (r recorder) write(event jobevent.Event) { r.events <- event }

func (r recorder) finish() error {
	close(r.events)
	return <-r.finished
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
