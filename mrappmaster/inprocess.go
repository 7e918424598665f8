package mrappmaster

import (
	"context"
	"io"

	"github.com/sirupsen/logrus"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/jobevent"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/mrappmaster/internal/launch"
	"github.com/spindle/spindle/mrappmaster/internal/master"
	"github.com/spindle/spindle/yarn"
)

// RunInProcess runs a job of any size as an uber job in this process, with no
// cluster, and returns its history, which it stores nowhere. Map output goes
// beneath localDir. The job's Spec.Staging is used and then removed. The end of
// ctx kills the job.
func RunInProcess(ctx context.Context, job task.Job, localDir string) *jobevent.Job {
	log := logrus.New()
	log.SetOutput(io.Discard)
	history := new(jobevent.Job)
	master.New(master.Config{
		Spec: job.Spec, Conf: job.Conf, FS: job.FS, Log: log,
		Lookup: func(task.Spec, *conf.Conf) (task.Code, error) { return job.Code, nil },
		Self: yarn.Container{
			ID:   yarn.ContainerID{Attempt: yarn.AttemptID{Application: yarn.ApplicationID(job.Spec.ID), Number: 1}, Sequence: 1},
			Node: yarn.NodeID{Host: "localhost"},
			Size: launch.MasterSize(job.Conf),
		},
		LocalDirs: []string{localDir},
		History:   historyInMemory{history},
	}).Run(ctx)
	return history
}

type historyInMemory struct{ job *jobevent.Job }

func (h historyInMemory) Write(event jobevent.Event) error {
	h.job.Apply(event)
	return nil
}

func (historyInMemory) Finish() error { return nil }
