package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spindle/spindle/cmd/spindle/internal/scaffold"
	"github.com/spindle/spindle/cmd/spindle/internal/sdk"
	"github.com/spindle/spindle/internal/cliflags"
	"github.com/spindle/spindle/internal/conf"
)

const newHelp = `Write a Go module that holds a job and its test, ready to run and to change.

DIR must be new or empty. The module's go.mod points at Spindle's source: the
folder given with --sdk, else the copy in the release package, else the checkout
that this spindle was built in.`

const nextSteps = `Wrote the job %s, which counts words, using Spindle's source in %s

Next:
  %s
  go test                    # runs main_test.go on the real engine, with no cluster
  go run . sample.txt out    # runs the job on this machine
  cat out/part-*

Then change Map and Reduce in main.go. Add --overwrite to run it again.
`

func newCommand() *cobra.Command {
	var flags cliflags.Conf
	var sdkDir string
	command := &cobra.Command{
		Use:     "new DIR",
		Short:   "Start a job of your own, in Go",
		Long:    newHelp,
		Example: "  spindle new myjob",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return wrongCall(command, errors.New("name one folder for the job"))
			}
			c, err := flags.Load()
			if err != nil {
				return cliflags.WrongCall(err)
			}
			if sdkDir != "" {
				conf.SDKDir.Set(c, sdkDir)
			}
			source, err := sdk.Find(c)
			if err != nil {
				return cliflags.WrongCall(err)
			}
			dir := filepath.Clean(args[0])
			name, err := scaffold.Write(dir, source)
			if err != nil {
				return cliflags.WrongCall(err)
			}
			if strings.HasPrefix(dir, "-") {
				dir = "./" + dir
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), nextSteps, name, source.Dir, cliflags.Line("cd", dir))
			return err
		},
	}
	flags.Bind(command.Flags())
	command.Flags().StringVar(&sdkDir, "sdk", "", "use the copy of Spindle's source in `DIR`")
	return command
}
