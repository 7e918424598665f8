package commit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
)

var errInjected = errors.New("injected fault")

// recorder notes each change to the real file system, and can fail one.
type recorder struct {
	vfs.FS
	root   string
	log    []string
	failAt int
}

func (r *recorder) note(verb string, path vfs.Path) error {
	r.log = append(r.log, verb+" "+strings.TrimPrefix(path.Name, r.root))
	if len(r.log) == r.failAt {
		return errInjected
	}
	return nil
}

func (r *recorder) Create(path vfs.Path, mode fs.FileMode) (vfs.Writer, error) {
	if err := r.note("create", path); err != nil {
		return nil, err
	}
	return r.FS.Create(path, mode)
}

func (r *recorder) MkdirAll(dir vfs.Path, mode fs.FileMode) error {
	if err := r.note("mkdir", dir); err != nil {
		return err
	}
	return r.FS.MkdirAll(dir, mode)
}

func (r *recorder) Rename(from, to vfs.Path) error {
	if err := r.note("rename to", to); err != nil {
		return err
	}
	return r.FS.Rename(from, to)
}

func (r *recorder) RemoveAll(path vfs.Path) error {
	if err := r.note("remove", path); err != nil {
		return err
	}
	return r.FS.RemoveAll(path)
}

func (r *recorder) SyncDir(dir vfs.Path) error {
	if err := r.note("sync", dir); err != nil {
		return err
	}
	return r.FS.SyncDir(dir)
}

type files map[string]string

type fixture struct {
	*Committer
	t   *testing.T
	fs  *recorder
	out string
}

// newFixture starts from the old output, or from none if that is nil.
func newFixture(t *testing.T, old files, overwrite bool) fixture {
	root := t.TempDir()
	f := fixture{t: t, fs: &recorder{FS: vfs.New(conf.New()), root: root}, out: filepath.Join(root, "my out")}
	f.write(f.out, old)
	f.Committer = New(f.fs, task.Spec{Output: vfs.LocalPath(f.out), Staging: vfs.LocalPath(root).Join("staging"), Overwrite: overwrite}, 1)
	return f
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) write(dir string, content files) {
	for name, text := range content {
		f.must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		f.must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

func reduce(index, attempt int) mrid.AttemptID {
	return mrid.AttemptID{Task: mrid.TaskID{Job: mrid.JobID{ClusterTimestamp: 7, Sequence: 1}, Type: mrid.Reduce, Index: index}, Attempt: attempt}
}

func (f fixture) commitTask(id mrid.AttemptID, content files) mrid.TaskID {
	f.write(f.WorkDir(id).Name, content)
	f.must(f.CommitTask(id))
	return id.Task
}

// twoTasks commits two tasks that share a sub-folder, and starts a fresh log.
func (f fixture) twoTasks() []mrid.TaskID {
	f.must(f.Setup())
	tasks := []mrid.TaskID{
		f.commitTask(reduce(0, 0), files{"part-r-00000": "a", "side/0": "b"}),
		f.commitTask(reduce(1, 0), files{"side/1": "c"}),
	}
	f.fs.log = nil
	return tasks
}

var (
	oldOutput = files{"A": "old", "_SUCCESS": "", "part-r-00000": "old", "side/9": "old"}
	newOutput = files{"_SUCCESS": "", "part-r-00000": "a", "side/0": "b", "side/1": "c"}
)

// output is nil if the folder does not exist.
func (f fixture) output() files {
	if _, err := os.Stat(f.out); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	found := files{}
	f.must(fs.WalkDir(os.DirFS(f.out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && name == temporaryName {
			found[name] = "folder"
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(f.out, name))
			found[name] = string(data)
		}
		return err
	}))
	return found
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestCommitSyncsBeforeSuccess(t *testing.T) {
	f := newFixture(t, nil, false)
	f.must(f.CommitJob(f.twoTasks()))
	same(t, "output", newOutput, f.output())
	same(t, "steps", []string{
		"create /staging/COMMIT_STARTED",
		"mkdir /my out/side",
		"rename to /my out/part-r-00000",
		"rename to /my out/side/0",
		"rename to /my out/side/1",
		"sync /my out/side",
		"sync /my out",
		"sync ",
		"remove /my out/_temporary",
		"create /my out/_SUCCESS",
		"sync /my out",
		"create /staging/COMMIT_SUCCESS",
	}, f.fs.log)
}

func TestFoldersAreHadoops(t *testing.T) {
	f := newFixture(t, nil, false)
	same(t, "work folder", f.out+"/_temporary/1/_temporary/attempt_7_0001_r_000003_2", f.WorkDir(reduce(3, 2)).Name)
	f.twoTasks()
	_, err := os.Stat(f.out + "/_temporary/1/task_7_0001_r_000000/part-r-00000")
	f.must(err)
}

func TestOnlyTheLastCommittedAttemptCounts(t *testing.T) {
	f := newFixture(t, nil, false)
	f.must(f.Setup())
	f.commitTask(reduce(0, 0), files{"part-r-00000": "first", "extra": "first"})
	id := f.commitTask(reduce(0, 1), files{"part-r-00000": "second"})
	f.write(f.WorkDir(reduce(0, 2)).Name, files{"part-r-00000": "never committed"})
	f.commitTask(reduce(1, 0), files{"part-r-00001": "its successor wrote nothing"})
	f.must(f.CommitJob([]mrid.TaskID{id}))
	same(t, "output", files{"_SUCCESS": "", "part-r-00000": "second"}, f.output())
}

func TestOverwriteRemovesOldSuccessFirst(t *testing.T) {
	f := newFixture(t, oldOutput, true)
	tasks := f.twoTasks()
	before := f.output()
	delete(before, temporaryName)
	same(t, "output before the commit", oldOutput, before)
	f.must(f.CommitJob(tasks))
	same(t, "output", newOutput, f.output())
	same(t, "first steps", []string{"rename to /my out/_temporary/1/_replaced/_SUCCESS", "sync /my out"}, f.fs.log[2:4])
}

func TestAbort(t *testing.T) {
	for name, old := range map[string]files{"removes a folder it made": nil, "keeps an old output": oldOutput} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, old, true)
			f.twoTasks()
			f.must(f.Abort())
			same(t, "output", old, f.output())
		})
	}
}

func TestOutputThatAppearedIsLeftAlone(t *testing.T) {
	t.Run("before the job", func(t *testing.T) {
		f := newFixture(t, files{"_temporary/1/x": "another job's"}, false)
		refused(t, f.Setup(), "has appeared since the job was submitted")
		f.must(f.Abort())
		same(t, "output", files{temporaryName: "folder"}, f.output())
	})
	t.Run("while it ran", func(t *testing.T) {
		f := newFixture(t, nil, false)
		tasks := f.twoTasks()
		f.write(f.out, files{"theirs": "x"})
		refused(t, f.CommitJob(tasks), "theirs has appeared in the output")
		f.must(f.Abort())
		same(t, "output", files{"theirs": "x"}, f.output())
	})
	t.Run("a file", func(t *testing.T) {
		f := newFixture(t, nil, true)
		f.must(os.WriteFile(f.out, nil, 0o644))
		refused(t, f.Setup(), "is a file")
	})
}

func TestBadTaskOutputFailsBeforeAnythingChanges(t *testing.T) {
	for want, content := range map[string]files{
		"both wrote":                  {"side/1": "clash"},
		"the commit needs for itself": {"_SUCCESS": ""},
		"cannot read the output of":   nil,
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t, oldOutput, true)
			tasks := append(f.twoTasks(), reduce(2, 0).Task)
			if content != nil {
				f.commitTask(reduce(2, 0), content)
			}
			f.fs.log = nil
			refused(t, f.CommitJob(tasks), want)
			same(t, "steps", []string{"create /staging/COMMIT_STARTED", "create /staging/COMMIT_FAIL"}, f.fs.log)
		})
	}
}

// Whichever step fails, the output is the old one, or the whole new one that
// has _SUCCESS only if the commit succeeded.
func TestEachStepFailsInTurn(t *testing.T) {
	unmarked := files{"part-r-00000": "a", "side/0": "b", "side/1": "c"}
	for _, old := range []files{nil, oldOutput} {
		for step := 1; ; step++ {
			f := newFixture(t, old, true)
			tasks := f.twoTasks()
			f.fs.failAt = step
			err := f.CommitJob(tasks)
			if err == nil {
				same(t, "output", newOutput, f.output())
				same(t, "the one step that may fail", "create /staging/COMMIT_SUCCESS", f.fs.log[step-1])
				break
			}
			f.must(f.Abort())
			want := old
			if strings.Contains(err.Error(), "have replaced the old") {
				want = unmarked
			}
			same(t, "output after a failed "+f.fs.log[step-1], want, f.output())
		}
	}
}

func TestJobWithoutOutputTouchesNothing(t *testing.T) {
	f := newFixture(t, nil, false)
	f.Committer = New(f.fs, task.Spec{}, 1)
	f.must(errors.Join(f.Setup(), f.CommitJob(nil), f.Abort()))
	same(t, "steps", nil, f.fs.log)
	same(t, "work folder", vfs.Path{}, f.WorkDir(reduce(0, 0)))
}
