package mrclient

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/sidefile"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
)

// compiledJob is a code of any types.
type compiledJob interface {
	task.Code
	// readsGivenPaths reports whether the job takes input paths at submission.
	readsGivenPaths() bool
	hasNamedOutputs() bool
	// writesOutput reports whether it takes an output path.
	writesOutput() bool
	// configure applies the job's own settings.
	configure(c *conf.Conf) error
	// list finds the files of each of the job's inputs.
	list(fsys vfs.FS, c *conf.Conf, given []vfs.Path) ([][]vfs.Info, error)
}

func (c *code[K, V]) readsGivenPaths() bool {
	return slices.ContainsFunc(c.Inputs, func(in Input[K, V]) bool { return !in.generated && len(in.paths) == 0 })
}

func (c *code[K, V]) configure(configuration *conf.Conf) error {
	onCommandLine := conf.New()
	for _, property := range configuration.Properties() {
		if property.Source == conf.SourceCommandLine {
			onCommandLine.Set(property.Name, property.Value, property.Source)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Settings)) {
		if name != conf.CacheFiles.Name() && name != conf.CacheArchives.Name() {
			configuration.Set(name, c.Settings[name], "the job's Settings")
		}
	}
	for _, property := range onCommandLine.Properties() {
		configuration.Set(property.Name, property.Value, property.Source)
	}
	c.addSideFiles(configuration, conf.CacheFiles, c.Files)
	c.addSideFiles(configuration, conf.CacheArchives, c.Archives)
	if c.MapOnly || c.Reduces > 0 {
		conf.JobReduces.Set(configuration, c.Reduces)
	}
	if err := configuration.Check(); err != nil {
		return err
	}
	return c.checkOutputs(configuration)
}

// addSideFiles adds to those that the user gave, where any other setting would replace or yield.
func (c *code[K, V]) addSideFiles(configuration *conf.Conf, key conf.Key[[]string], files []string) {
	if list, found := c.Settings[key.Name()]; found {
		sidefile.AddWritten(configuration, key, list)
	}
	sidefile.Add(configuration, key, files...)
}

func (c *code[K, V]) list(fsys vfs.FS, configuration *conf.Conf, given []vfs.Path) ([][]vfs.Info, error) {
	files := make([][]vfs.Info, len(c.Inputs))
	for i, in := range c.Inputs {
		if in.generated {
			continue
		}
		patterns, err := resolveAll(configuration, in.paths)
		if err != nil {
			return nil, err
		}
		if len(patterns) == 0 {
			patterns = given
		}
		if len(patterns) == 0 {
			return nil, fmt.Errorf("the job %s needs an input path", c.Name)
		}
		if files[i], err = record.List(fsys, configuration, patterns); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func resolveAll(c *conf.Conf, texts []string) ([]vfs.Path, error) {
	paths := make([]vfs.Path, len(texts))
	for i, text := range texts {
		var err error
		if paths[i], err = vfs.Resolve(c, text); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func (c *code[K, V]) Plan(ctx context.Context, job task.Job) (task.Plan, error) {
	files, err := c.list(job.FS, job.Conf, job.Spec.Inputs)
	if err != nil {
		return task.Plan{}, err
	}
	plan := task.Plan{Reduces: conf.JobReduces.Get(job.Conf)}
	for i, in := range c.Inputs {
		splits, err := in.split(job, files[i])
		if err != nil {
			return task.Plan{}, err
		}
		for _, split := range splits {
			split.Input = i
			plan.Splits = append(plan.Splits, split)
		}
	}
	slices.SortStableFunc(plan.Splits, func(a, b record.Split) int { return cmp.Compare(b.Size(), a.Size()) })
	if c.TotalOrder && plan.Reduces > 1 {
		plan.Cuts, err = c.sampleCuts(ctx, job, plan)
	}
	return plan, err
}
