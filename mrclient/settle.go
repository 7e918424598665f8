package mrclient

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
	"github.com/spindle/spindle/mrclient/internal/submit"
)

// settler does, in the MRAppMaster, what a client that lacks the job's code has left undone.
func settler(programs []Program) task.Settle {
	return func(spec task.Spec, c *conf.Conf) (task.Spec, *conf.Conf, error) {
		job, err := calledJob(programs, spec.Job)
		if err != nil {
			return spec, c, err
		}
		step, err := job.withFlags(spec.Call.Args)
		if err != nil {
			return spec, c, err
		}
		var inputs []string
		for _, input := range spec.Inputs {
			inputs = append(inputs, input.String())
		}
		var output string
		if !spec.Output.IsZero() {
			output = spec.Output.String()
		} else if code, _, err := buildStep([]namedJob{job}, step); err == nil && code.writesOutput() {
			return spec, c, fmt.Errorf("%s needs an output path, and the request has no Output", job.name)
		}
		fsys := vfs.New(c)
		defer fsys.Close()
		request, err := newRequest([]namedJob{job}, c, fsys, step, inputs, output)
		if err != nil {
			return spec, c, err
		}
		spec, err = submit.Settle(fsys, spec, c, request)
		return spec, request.Conf, err
	}
}

// calledJob refuses a Driver's name even if one of its jobs shares it: the
// caller means the Driver, and that job would run without the parameters that Run gives it.
func calledJob(programs []Program, name string) (namedJob, error) {
	var names []string
	for _, p := range programs {
		described := p.program()
		if described.isDriver && described.name == name {
			return namedJob{}, fmt.Errorf("%s is a Driver, which runs only from its own command line; "+
				"a job that it lists can be submitted alone, if that job has a name and flags of its own", name)
		}
		for _, job := range described.jobs {
			if job.name == name {
				return job, nil
			}
			if !described.isDriver || job.name != described.name {
				names = append(names, job.name)
			}
		}
	}
	slices.Sort(names)
	return namedJob{}, fmt.Errorf("this executable has no job named %q; it has %q", name, names)
}

// withFlags takes the job's own flags, and none of those that every job has.
func (j namedJob) withFlags(args []string) (Step, error) {
	flags := pflag.NewFlagSet(j.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	step, err := j.bind(flags)
	if err != nil {
		return nil, err
	}
	if err = flags.Parse(args); err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("%q is not a flag; paths go in the request's Inputs and Output", flags.Arg(0))
	}
	switch {
	case err == nil:
		return step(), nil
	case flags.HasFlags():
		return nil, errors.Join(err, fmt.Errorf("the flags of %s are:\n%s", j.name, flags.FlagUsages()))
	}
	return nil, fmt.Errorf("%w\n%s has no flags of its own", err, j.name)
}
