package vfs_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

func TestResolve(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	t.Setenv("HADOOP_USER_NAME", "ann")
	const onHDFS, inJob = "fs.defaultFS=hdfs://nn:8020", "mapreduce.job.working.dir=file:///started/here"
	for _, c := range []struct{ setting, text, want string }{
		{"", "a b/%20", "file://" + here + "/a b/%20"},
		{"", "t_10:30/x", "file://" + here + "/t_10:30/x"},
		{"", "file:/a/../b/", "file:///b"},
		{"", "HDFS://nn/x", "hdfs://nn/x"},
		{onHDFS, "in", "hdfs://nn:8020/user/ann/in"},
		{onHDFS, "/in", "hdfs://nn:8020/in"},
		{onHDFS, "hdfs:///in", "hdfs://nn:8020/in"},
		{onHDFS, "file:///in", "file:///in"},
		{inJob, "../in", "file:///started/in"},
		{inJob + "/${user.name}", "out", "file:///started/here/${user.name}/out"},
		{"", "hdfs:///in", "names no NameNode"},
		{"", "s3a://bucket/in", "s3a file system is not supported"},
		{"", "file://tmp/in", "as in file:///tmp/in"},
		{"", "", "empty"},
	} {
		settings := conf.New()
		if err := settings.Override(strings.Fields(c.setting)); err != nil {
			t.Fatal(err)
		}
		path, err := vfs.Resolve(settings, c.text)
		if err == nil && path.String() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q with %q gave %v, %v; want %s", c.text, c.setting, path, err, c.want)
		}
	}
}

func TestContainsGoesByWholeNames(t *testing.T) {
	out := vfs.LocalPath("/data/out")
	if !out.Contains(out) || !out.Contains(out.Join("a")) || !vfs.LocalPath("/").Contains(out) || out.Contains(vfs.LocalPath("/data/output")) {
		t.Error("a folder holds itself and what lies beneath it, and not a neighbour with a longer name")
	}
}

func TestAPathKeepsItsBytesThroughJSON(t *testing.T) {
	for _, want := range []vfs.Path{{}, vfs.LocalPath(`/a "b" \xff/é`), vfs.LocalPath("/caf\xe9/\"out\"")} {
		text, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		var got vfs.Path
		if err := json.Unmarshal(text, &got); err != nil || got != want {
			t.Errorf("%q came back as %q, %v", want, got, err)
		}
	}
}
