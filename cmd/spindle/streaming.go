package main

import (
	"github.com/spf13/cobra"

	"github.com/spindle/spindle/mrclient/streaming"
)

func streamingCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "streaming -input IN -output OUT -mapper COMMAND [-reducer COMMAND]",
		Short: "Run any programs as mapper and reducer, as Hadoop Streaming does",
		// Hadoop's long flags have one dash.
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			return exitCode(streaming.Run(command.Context(), args))
		},
	}
	command.SetHelpFunc(func(command *cobra.Command, _ []string) { streaming.Run(command.Context(), []string{"-help"}) })
	return command
}
