package sidefile

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

// inFolderWith makes empty files in a new working folder.
func inFolderWith(t *testing.T, names ...string) {
	t.Chdir(t.TempDir())
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, nil, 0o644))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNamesSurviveTheConfiguration(t *testing.T) {
	for _, name := range []string{"a,b", "50%", "%2C", "${user.name}", " spaced ", "a#b", "t_10:30", "naïve+?"} {
		inFolderWith(t, name)
		c := conf.New()
		Add(c, conf.CacheFiles, name+"#")
		must(t, AddLocal(c, conf.CacheFiles, name+"#other, ${x}%", name+"#"))
		got, err := List(vfs.New(c), c)
		if err != nil || len(got) != 2 || got[0].Link != name || got[1].Link != "other, ${x}%" || got[1].Path.Base() != name {
			t.Errorf("%q: got %v, %v", name, got, err)
		}
	}
}

func TestABareLocalPathIgnoresTheDefaultFileSystem(t *testing.T) {
	inFolderWith(t, "a")
	c := conf.New()
	conf.DefaultFS.Set(c, "hdfs://namenode:8020")
	must(t, AddLocal(c, conf.CacheFiles, "a", "hdfs:///b#c"))
	here, _ := os.Getwd()
	if got := conf.CacheFiles.Get(c); len(got) != 2 || got[0] != "file://"+here+"/a" || got[1] != "hdfs:///b#c" {
		t.Errorf("got %q", got)
	}
}

func TestRefusals(t *testing.T) {
	inFolderWith(t, "a", "other/a", "tmp/x", "c#d")
	must(t, syscall.Mkfifo("pipe", 0o600))
	for setting, want := range map[string]string{
		"files=missing":                       "missing does not exist",
		"files=c#d":                           "write another # after it",
		"files=#a":                            "a path is empty",
		"files=50%":                           "%25",
		"files=a,other/a":                     `both named "a"`,
		"files=a#job.bin":                     "is taken",
		"files=tmp":                           "is taken",
		"files=a#..":                          "not a plain file name",
		"files=a#../x":                        "not a plain file name",
		"files=a#x%0Ay":                       "not a plain file name",
		"files=a#" + strings.Repeat("x", 256): "at most 255 bytes",
		"files=pipe":                          "a pipe",
		"files=" + strings.Repeat("a,", 1001): "may have 1000",
		"archives=a":                          "not a zip",
	} {
		c := conf.New()
		must(t, c.Override([]string{"mapreduce.job.cache." + setting}))
		if _, err := List(vfs.New(c), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", setting, err, want)
		}
	}
}

func TestAFolderThatLinksToItselfIsRefused(t *testing.T) {
	inFolderWith(t, "loop/a")
	must(t, os.Symlink(".", "loop/self"))
	c := conf.New()
	Add(c, conf.CacheFiles, "loop")
	sources, err := List(vfs.New(c), c)
	must(t, err)
	if err := sources[0].Localize(t.Context(), vfs.New(c), c, t.TempDir()); err == nil || !strings.Contains(err.Error(), "folders deep") {
		t.Errorf("got %v", err)
	}
}
