package mrclient

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/mrclient/internal/commandline"
	"github.com/spindle/spindle/mrclient/internal/inprocess"
)

// call is a program with its command line parsed.
type call struct {
	program program
	options *commandline.Options
	args    []string
	run     func(s *Session, args []string) error
}

func (p program) synopsis() string { return fmt.Sprintf("Usage: %s [flags] %s", p.name, p.usage()) }

func (p program) parse(args []string) (c call, err error) {
	flags := pflag.NewFlagSet(p.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	c.program, c.options = p, commandline.Bind(flags)
	if c.run, err = p.bind(flags); err != nil {
		return c, err
	}
	if err := flags.Parse(args); err != nil {
		return c, fmt.Errorf("%w\n%s (--help lists the flags)", err, p.synopsis())
	}
	if c.options.Detach && !p.detachable {
		return c, fmt.Errorf("%s has more to do after a job has ended, so it cannot run with --detach", p.name)
	}
	c.args = flags.Args()
	return c, nil
}

func (c call) runOn(ctx context.Context, r runner) error {
	session := &Session{ctx: ctx, runner: r, jobs: c.program.jobs}
	err := c.run(session, c.args)
	if errors.Is(err, ErrUsage) {
		err = fmt.Errorf("%w\n%s", err, c.program.synopsis())
	}
	if cleanErr := session.removeTemporaries(); cleanErr != nil {
		return errors.Join(err, cleanErr)
	}
	return err
}

func (c call) runInProcess(ctx context.Context, kit *inprocess.Runner) error {
	err := kit.Open(c.options, func(spec task.Spec, _ *conf.Conf) (task.Code, error) {
		return build(c.program.jobs, spec.Job, spec.Params)
	})
	if err != nil {
		return err
	}
	defer kit.Close()
	return c.runOn(ctx, kit)
}

func (p program) printHelp() {
	own, common := pflag.NewFlagSet("", pflag.ContinueOnError), pflag.NewFlagSet("", pflag.ContinueOnError)
	_, _ = p.bind(own) // parse has reported any error
	commandline.Bind(common)
	if p.summary != "" {
		fmt.Print(p.summary, "\n\n")
	}
	fmt.Println(p.synopsis())
	if own.HasFlags() {
		fmt.Print("\nFlags:\n", own.FlagUsages())
	}
	fmt.Print("\nFlags of every job:\n", common.FlagUsages())
}
