//go:build hadoop && linux

package bench

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

const gibibyte = 1 << 30

// A work is a job on an input, with the right answer.
type work struct {
	job     *job
	fsys    vfs.FS
	in, out vfs.Path
	want    digest
	// bytes is the size of the input.
	bytes float64
}

func (b bench) newWork(j *job, fsys vfs.FS, in, out vfs.Path) *work {
	w := &work{job: j, fsys: fsys, in: in, out: out}
	b.withFiles(fsys, in, func(files []io.Reader) {
		const plenty = 1 << 62
		input := &io.LimitedReader{R: io.MultiReader(files...), N: plenty}
		var err error
		w.want, err = j.expect(input)
		if err != nil {
			b.Fatalf("%s: %v", in.Display(), err)
		}
		w.bytes = float64(plenty - input.N)
	})
	return w
}

func (b bench) localWork(j *job, input string) *work {
	return b.newWork(j, vfs.New(conf.New()), vfs.LocalPath(input), vfs.LocalPath(filepath.Join(b.TempDir(), "out")))
}

func scaled(size int64) int64 { return max(1, int64(float64(size)**scale)) }

// input returns a generated file, which later runs find ready.
func (b bench) input(name string, g generator, size int64) string {
	dir := *dataDir
	if dir == "" {
		cache, err := os.UserCacheDir()
		b.must(err)
		dir = filepath.Join(cache, "spindle-bench")
	}
	name = filepath.Join(dir, fmt.Sprint(name, "-", scaled(size)))
	if _, err := os.Stat(name); err != nil {
		b.must(os.MkdirAll(dir, 0o755))
		b.writeInput(name+".partial", g, scaled(size))
		b.must(os.Rename(name+".partial", name))
	}
	return name
}

func (b bench) writeInput(name string, g generator, size int64) {
	file, err := os.Create(name)
	b.must(err)
	b.must(errors.Join(generate(file, g, size), file.Close()))
}

func (b bench) textInput() string {
	if *textFile != "" {
		return *textFile
	}
	return b.input("text", zipfText, gibibyte)
}

func (b bench) linesInput() string {
	if *linesFile != "" {
		return *linesFile
	}
	return b.input("lines", randomLines, gibibyte)
}
