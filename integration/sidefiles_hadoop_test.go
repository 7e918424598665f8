//go:build hadoop

package integration

import (
	"testing"

	"github.com/spindle/spindle/integration/hadoop"
	"github.com/spindle/spindle/internal/vfs"
)

// Only the started cluster's configuration names HDFS, where staging is too.
func TestSideFilesAndReplayOnHDFS(t *testing.T) {
	hdfs := hadoop.StartHDFS(t, hadoop.HDFSOptions{Replication: 1})
	s := newSandbox(t)
	c := s.startCluster("--conf", hdfs.ConfDir)
	fsys := vfs.New(c)
	defer fsys.Close()
	put := func(name, content string) {
		path := resolvePath(t, c, name)
		if err := fsys.RemoveAll(path); err != nil {
			t.Fatal(err)
		}
		if err := vfs.WriteFile(fsys, path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	put("in/a", "side told\nside local\nside folder/a\n")
	put("/sides/a", "remote")
	s.write("local", "local")
	sides := []string{"--file", "hdfs:///sides/a#told", "--file", "local", "--file", "hdfs:///sides#folder"}
	s.run(runArgs(scriptedJob(t), "out", sides, notUber)...)
	if got, err := vfs.ReadFile(fsys, resolvePath(t, c, "out/part-r-00000")); string(got) != "local\t1\nremote\t2\n" {
		t.Errorf("got %q, %v", got, err)
	}
	s.start(runArgs(scriptedJob(t), "/sides", sides, []string{"--overwrite"})...).exits(2).says("holds the side file")

	put("in/a", "tell\n")
	attempt := s.start(runArgs(scriptedJob(t), "failed", sides)...).failedMap()
	s.start("job", "replay", attempt).exits(1).says(`told "remote"`)
	put("/sides/a", "replaced")
	s.start("job", "replay", attempt).exits(1).says(`told "replaced"`, "/sides/a has changed since the job was submitted")
}
