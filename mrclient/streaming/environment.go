package streaming

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
)

// attemptEnvironment is the container's, and a variable for each setting. Later entries win.
func attemptEnvironment(a *task.Attempt) []string {
	c, job := a.Job.Conf, a.Job.Spec
	settings := map[string]string{}
	for _, declared := range conf.Declarations() {
		if declared.Default != "" {
			settings[declared.Name], _ = c.Lookup(declared.Name)
		}
	}
	for _, property := range c.Properties() {
		settings[property.Name], _ = c.Lookup(property.Name)
	}
	inputs := make([]string, len(job.Inputs))
	for i, input := range job.Inputs {
		inputs[i] = hadoopURI(input)
	}
	settings["mapreduce.input.fileinputformat.inputdir"] = strings.Join(inputs, ",")
	if limit := conf.StreamSettingLimit.Get(c); limit >= 0 {
		for name, value := range settings {
			settings[name] = value[:min(len(value), limit)]
		}
	}
	return slices.Concat(os.Environ(), variables(settings), variables(map[string]string{
		conf.JobName.Name():                           cmp.Or(conf.JobName.Get(c), job.Job),
		conf.JobReduces.Name():                        strconv.Itoa(a.Reduces),
		"mapreduce.job.maps":                          strconv.Itoa(a.Maps),
		"mapreduce.job.id":                            job.ID.String(),
		"mapreduce.job.user.name":                     job.User,
		"mapreduce.task.id":                           a.ID.Task.String(),
		"mapreduce.task.attempt.id":                   a.ID.String(),
		"mapreduce.task.ismap":                        strconv.FormatBool(a.ID.Task.Type == mrid.Map),
		"mapreduce.task.partition":                    strconv.Itoa(a.ID.Task.Index),
		"mapreduce.task.output.dir":                   hadoopURI(a.WorkDir),
		"mapreduce.output.fileoutputformat.outputdir": hadoopURI(job.Output),
	}), []string{"PWD=" + job.Dir, "TMPDIR=" + filepath.Join(job.Dir, "tmp")})
}

func inputEnvironment(r record.Range) []string {
	if r.File.IsZero() {
		return nil
	}
	return variables(map[string]string{
		"mapreduce.map.input.file":   hadoopURI(r.File),
		"mapreduce.map.input.start":  strconv.FormatInt(r.Offset, 10),
		"mapreduce.map.input.length": strconv.FormatInt(r.Length, 10),
	})
}

// variables gives each setting under its name and its deprecated ones, which it adds to settings.
func variables(settings map[string]string) []string {
	for old, current := range conf.Renamed() {
		if value, found := settings[current]; found {
			settings[old] = value
		}
	}
	var pairs []string
	for name, value := range settings {
		if !strings.Contains(value, "\x00") { // no variable can hold one
			pairs = append(pairs, strings.Map(safeInName, name)+"="+value)
		}
	}
	slices.Sort(pairs)
	return pairs
}

func safeInName(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}

// hadoopURI writes a local path with one slash, as Hadoop does.
func hadoopURI(path vfs.Path) string {
	if path.Scheme == vfs.Local {
		return "file:" + path.Name
	}
	return path.String()
}
