package nodemanager

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/pb/yarnpb"
	"github.com/spindle/spindle/internal/rpc"
	"github.com/spindle/spindle/yarn"
	"github.com/spindle/spindle/yarn/internal/launcher"
	"github.com/spindle/spindle/yarn/internal/security"
	"github.com/spindle/spindle/yarn/internal/wire"
)

func TestLogsNeedAUsersTokenWhichStartsNothing(t *testing.T) {
	c := newConf(t)
	m := newMaster(startNode(t, c))
	container := m.start(shell("echo hello"))
	m.wait(container)
	key, err := security.OpenClusterKey(c, nil)
	check(t, err)
	foreignKey, err := security.OpenClusterKey(c, rpc.NewSecret())
	check(t, err)
	later := time.Now().Add(time.Hour)
	good, forged := key.UserToken("ada", later), key.UserToken("ada", later)
	forged.Password[0] ^= 1

	for name, token := range map[string]yarn.Token{
		"good": good, "missing": {}, "forged": forged,
		"expired":  key.UserToken("ada", time.Now().Add(-time.Second)),
		"foreign":  foreignKey.UserToken("ada", later),
		"node's":   key.NodeToken(m.NodeID(), later),
		"master's": m.issuer.NMToken(security.NMCaller{Attempt: m.attempt, Node: m.NodeID(), User: "ada"}),
	} {
		logs := yarnpb.NewContainerLogServiceClient(m.dial(token))
		_, listErr := logs.ListLogs(t.Context(), wire.ToApplicationID(m.attempt.Application))
		stream, err := logs.ReadLog(t.Context(), &yarnpb.ReadLogRequest{File: wire.ToLogFile(yarn.LogFile{Container: container.ID, Name: "stdout", Size: 5})})
		check(t, err)
		_, readErr := stream.Recv()
		want := yarn.ErrInvalidToken
		if name == "good" {
			want = nil
		}
		if !errors.Is(listErr, want) || !errors.Is(readErr, want) {
			t.Errorf("with a %s token: %v; %v", name, listErr, readErr)
		}
	}
	if _, err := launcher.Start(t.Context(), m.dial(good), m.grant(), shell("true")); !errors.Is(err, yarn.ErrInvalidToken) {
		t.Errorf("a start with a user's token: %v", err)
	}
}

func TestOnlyRegularFilesInALogFolderAreShownAndOnlyOnce(t *testing.T) {
	c := startCluster(t)
	// Two nodes share the log folder, as those of `spindle cluster start` do.
	for range 2 {
		settings := c.conf.Clone()
		conf.NMLocalDirs.Set(settings, []string{t.TempDir()})
		<-startNode(t, settings).Registered()
	}
	id := c.submit(`cd <LOG_DIR> && echo mine >own && echo up >../above && ln -s ../../../cluster.key key && ln -s own near && mkfifo pipe && mkdir dir`)
	for _, err := range c.Watch(t.Context(), id.Attempt.Application) {
		check(t, err)
	}
	files, err := c.Logs(t.Context(), id.Attempt.Application)
	check(t, err)
	if names := wire.Each(files, func(f yarn.LogFile) string { return f.Name }); !slices.Equal(names, []string{"own", "stderr", "stdout"}) {
		t.Fatalf("listed %q", names)
	}
	file := files[0]
	file.Size-- // as if it had grown since
	var text strings.Builder
	if _, err := c.CopyLog(t.Context(), &text, file, 1); err != nil || text.String() != "ine" {
		t.Errorf("%q, %v", &text, err)
	}
	for _, file.Name = range []string{"key", "near", "pipe", "dir", "../above", "..", ".", "", "/", "missing"} {
		if _, err := c.CopyLog(t.Context(), io.Discard, file, 0); !errors.Is(err, yarn.ErrRefused) {
			t.Errorf("%q: %v", file.Name, err)
		}
	}
}
