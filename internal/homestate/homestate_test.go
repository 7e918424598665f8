package homestate

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/spindle/spindle/internal/conf"
)

func TestClusterTimestampsNeverRepeat(t *testing.T) {
	home, now := Home(t.TempDir()), time.UnixMilli(1_700_000_000_000)
	stamps := make([]int64, 20)
	var group sync.WaitGroup
	for i := range stamps {
		group.Go(func() {
			var err error
			if stamps[i], err = home.NextClusterTimestamp(now); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	slices.Sort(stamps)
	for i, stamp := range stamps {
		if stamp != now.UnixMilli()+int64(i) {
			t.Fatalf("timestamps of one millisecond: %v", stamps)
		}
	}
	if stamp, err := home.NextClusterTimestamp(now.Add(-time.Hour)); err != nil || stamp != now.UnixMilli()+20 {
		t.Errorf("after the clock went back: %d, %v", stamp, err)
	}
}

func TestADaemonCountsOnlyWhileItHoldsItsAnnouncement(t *testing.T) {
	home := Home(t.TempDir())
	registry := home.ClusterDaemons()
	daemon := Daemon{Name: ResourceManager, PID: os.Getpid(), Address: "127.0.0.1:1"}
	announced, err := registry.Announce(daemon)
	if err != nil {
		t.Fatal(err)
	}
	if _, running, err := home.RunningCluster(); running || err != nil {
		t.Errorf("before the start has finished: running = %v, %v", running, err)
	}
	if err := home.RecordCluster(Cluster{Daemons: []string{ResourceManager}}); err != nil {
		t.Fatal(err)
	}
	if _, running, err := home.RunningCluster(); !running {
		t.Errorf("not running: %v", err)
	}
	alive, err := registry.Alive()
	if diff := cmp.Diff([]Daemon{daemon}, alive); diff != "" || err != nil {
		t.Errorf("alive: %v\n%s", err, diff)
	}

	// The file stays and names a live process, as it does when an ID is reused.
	go announced.(announcement).file.Close()
	if err := registry.AwaitExit(ResourceManager); err != nil {
		t.Fatal(err)
	}
	if alive, err := registry.Alive(); len(alive) != 0 || err != nil {
		t.Errorf("alive after the exit: %v, %v", alive, err)
	}
	if _, running, err := home.RunningCluster(); running || err != nil {
		t.Errorf("after the exit: running = %v, %v", running, err)
	}
}

func TestANewerRecordIsRefused(t *testing.T) {
	home := Home(t.TempDir())
	if _, err := home.MakeDir("cluster"); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(home.clusterRecord(), []byte(`{"Version": 2, "Record": []}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, _, err := home.RecordedCluster(); err == nil || !strings.Contains(err.Error(), "newer Spindle") {
		t.Errorf("got %v", err)
	}
}

func TestConfigurePrefersDefinesAndThenTheClient(t *testing.T) {
	const file, define = "core-site.xml", conf.SourceCommandLine
	for _, test := range []struct{ cluster, client, want string }{
		{file, file, "client"},
		{file, define, "client"},
		{define, file, "cluster"},
		{define, define, "client"},
		{file, "", "cluster"},
	} {
		cluster := Cluster{Properties: []conf.Property{{Name: "key", Value: "cluster", Source: test.cluster}}}
		c := conf.New()
		if test.client != "" {
			c.Set("key", "client", test.client)
		}
		if got, _ := cluster.Configure(c).Lookup("key"); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
