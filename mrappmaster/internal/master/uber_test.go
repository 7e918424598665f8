package master

import (
	"testing"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
	"github.com/spindle/spindle/mrappmaster/internal/launch"
)

func TestUberConditions(t *testing.T) {
	const block = 32 << 20
	for _, test := range []struct {
		maps, reduces int
		bytes         int64
		settings      []string
		generated     bool
		want          bool
	}{
		{maps: 9, reduces: 1, bytes: block, want: true},
		{maps: 10, reduces: 1},
		{maps: 10, reduces: 1, settings: []string{"mapreduce.job.ubertask.maxmaps=10"}, want: true},
		{maps: 1, reduces: 2},
		{maps: 2, generated: true},
		{maps: 1, generated: true, want: true},
		{maps: 1, bytes: block + 1},
		{maps: 1, bytes: block + 1, settings: []string{"mapreduce.job.ubertask.maxbytes=1g"}, want: true},
		{maps: 1, settings: []string{"mapreduce.job.ubertask.enable=false"}},
		{maps: 1, settings: []string{"mapreduce.map.cpu.vcores=2"}},
		{maps: 1, reduces: 1, settings: []string{"mapreduce.reduce.memory.mb=2048"}},
		{maps: 1, reduces: 0, settings: []string{"mapreduce.reduce.memory.mb=2048"}, want: true},
		{maps: 1, settings: []string{"mapreduce.map.env=A=1"}},
		{maps: 1, settings: []string{"mapreduce.map.env=A=1", "yarn.app.mapreduce.am.env=A=1"}, want: true},
	} {
		c := conf.New()
		if err := c.Override(test.settings); err != nil {
			t.Fatal(err)
		}
		job := task.Job{Conf: c, FS: vfs.New(c), Spec: task.Spec{Staging: vfs.LocalPath(t.TempDir())}}
		if err := vfs.WriteFile(job.FS, job.Spec.Staging.Join(launch.SpecFile), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		plan := task.Plan{Splits: make([]record.Split, test.maps), Reduces: test.reduces}
		plan.Splits[0].Ranges = []record.Range{{Length: test.bytes}}
		if !test.generated {
			plan.Splits[0].Ranges[0].File = vfs.LocalPath("/in")
		}
		if got, err := isUber(job, plan); err != nil || got != test.want {
			t.Errorf("%+v: got %t, %v", test, got, err)
		}
	}
}
