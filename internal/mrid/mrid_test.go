package mrid_test

import (
	"testing"

	"github.com/spindle/spindle/internal/mrid"
)

func TestIDsAreHadoops(t *testing.T) {
	job := mrid.JobID{ClusterTimestamp: 1700000000000, Sequence: 12}
	id := mrid.AttemptID{Task: mrid.TaskID{Job: job, Type: mrid.Reduce, Index: 3}, Attempt: 1}
	attempt, attemptErr := mrid.ParseAttemptID("attempt_1700000000000_0012_r_000003_1")
	task, taskErr := mrid.ParseTaskID(id.Task.String())
	parsedJob, jobErr := mrid.ParseJobID(job.String())
	if attempt != id || task != id.Task || parsedJob != job || attemptErr != nil || taskErr != nil || jobErr != nil {
		t.Errorf("parsed %v, %v, %v with errors %v, %v, %v", attempt, task, parsedJob, attemptErr, taskErr, jobErr)
	}
	if got := id.String() + " " + job.String(); got != "attempt_1700000000000_0012_r_000003_1 job_1700000000000_0012" {
		t.Errorf("printed %s", got)
	}
}

func TestMalformedIDsAreRefused(t *testing.T) {
	for _, text := range []string{"", "attempt", "task_1_1_m_0_0", "attempt_1_1_x_0_0", "attempt_1_1_m_-1_0", "attempt_1_1_m_0_0/..", "attempt_1_99999999999_m_0_0"} {
		if id, err := mrid.ParseAttemptID(text); err == nil {
			t.Errorf("%q was read as %v", text, id)
		}
	}
}
