package jobclient_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/spindle/spindle/mrclient/jobclient"
)

func Example() {
	ctx := context.Background()
	client, err := jobclient.New(jobclient.Config{Dir: "/etc/spindle/conf"})
	if err != nil {
		log.Print(err)
		return
	}
	defer client.Close()

	if queue, err := client.Queue(ctx, "default"); err != nil || queue.Free.MemoryMB < 4096 {
		log.Print("not now: ", queue.Free, " free; ", err)
		return
	}
	job, err := client.Submit(ctx, jobclient.Request{
		Executable: "hdfs:///jobs/visits", Job: "visits", Args: []string{"--country", "NZ"},
		Inputs: []string{"/logs/2026-01-31"}, Output: "/reports/2026-01-31",
	})
	if err != nil {
		log.Print(err)
		return
	}
	status, err := job.Wait(ctx)
	fmt.Println(job.ID(), status.State, status.Diagnostics, err)
}

// A scheduler that has restarted finds its job again, and shows the end of each stderr if it failed.
func ExampleClient_Attach() {
	ctx := context.Background()
	client, err := jobclient.New(jobclient.Config{Dir: "/etc/spindle/conf"})
	if err != nil {
		log.Print(err)
		return
	}
	defer client.Close()

	job, err := client.Attach(ctx, "job_1700000000000_0001")
	if errors.Is(err, jobclient.ErrUnreachable) {
		return // and try again later
	} else if err != nil {
		log.Print(err)
		return
	}
	if status, err := job.Wait(ctx); err != nil || status.State != jobclient.Failed {
		return
	}
	logs, err := job.Logs(ctx)
	for _, stream := range logs {
		if stream.Name == "stderr" {
			_, copyErr := job.CopyLog(ctx, os.Stderr, stream, max(0, stream.Size-4096))
			err = errors.Join(err, copyErr)
		}
	}
	if err != nil {
		log.Print(err)
	}
}
