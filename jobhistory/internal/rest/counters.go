package rest

import (
	"maps"
	"slices"

	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/jobevent"
	"github.com/spindle/spindle/internal/mrid"
)

type counterGroup[Counter any] struct {
	Name     string    `json:"counterGroupName"`
	Counters []Counter `json:"counter"`
}

type jobCounter struct {
	Name   string `json:"name"`
	Total  int64  `json:"totalCounterValue"`
	Map    int64  `json:"mapCounterValue"`
	Reduce int64  `json:"reduceCounterValue"`
}

type taskCounter struct {
	Name  string `json:"name"`
	Value int64  `json:"value"`
}

type jobCounters struct {
	ID     mrid.JobID                 `json:"id"`
	Groups []counterGroup[jobCounter] `json:"counterGroup,omitempty"`
}

type taskCounters struct {
	ID     mrid.TaskID                 `json:"id"`
	Groups []counterGroup[taskCounter] `json:"taskCounterGroup,omitempty"`
}

type attemptCounters struct {
	ID     mrid.AttemptID              `json:"id"`
	Groups []counterGroup[taskCounter] `json:"taskAttemptCounterGroup,omitempty"`
}

func newJobCounters(job *jobevent.Job) jobCounters {
	ofMaps, ofReduces := job.CountersOf(mrid.Map), job.CountersOf(mrid.Reduce)
	return jobCounters{job.ID, grouped(job.Counters, func(id counters.ID, total int64) jobCounter {
		return jobCounter{id.Name, total, ofMaps.Get(id), ofReduces.Get(id)}
	})}
}

func newTaskCounters(task *jobevent.Task) taskCounters {
	return taskCounters{task.ID, grouped(task.Counters, newTaskCounter)}
}

func newAttemptCounters(attempt *jobevent.Attempt) attemptCounters {
	return attemptCounters{attempt.ID, grouped(attempt.Counters, newTaskCounter)}
}

func newTaskCounter(id counters.ID, value int64) taskCounter { return taskCounter{id.Name, value} }

func grouped[Counter any](values counters.Values, shape func(counters.ID, int64) Counter) []counterGroup[Counter] {
	return each(slices.Sorted(maps.Keys(values)), func(group string) counterGroup[Counter] {
		return counterGroup[Counter]{group, each(slices.Sorted(maps.Keys(values[group])), func(name string) Counter {
			return shape(counters.ID{Group: group, Name: name}, values[group][name])
		})}
	})
}
