package mrappmaster

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/mrappmaster/internal/replay"
)

// PrepareReplay fills the empty, absolute folder dir with what a failed map
// needs. It returns the command that runs the map, and how that run will differ
// from the first. executable, unless empty, replaces the job's own.
func PrepareReplay(ctx context.Context, c *conf.Conf, attempt mrid.AttemptID, dir, executable string) (command, warnings []string, err error) {
	prepared, err := replay.Prepare(ctx, c, attempt, dir, executable)
	return prepared.Command, prepared.Warnings, err
}

// replayStopGrace is how long an interrupted map has to end the programs that it started.
const replayStopGrace = time.Second

func serveReplay(dir string, lookup task.Lookup) error {
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		stop(fmt.Errorf("signal: %v", <-signals))
		time.Sleep(replayStopGrace)
		exit(context.Cause(ctx))
	}()
	return replay.Run(ctx, dir, lookup, os.Stderr)
}
