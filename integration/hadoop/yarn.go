package hadoop

import (
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spindle/spindle/internal/conf"
)

// stopLimit is how long a daemon has between SIGTERM and SIGKILL.
const stopLimit = 15 * time.Second

// openLang is what Hadoop's scripts pass on Java 17, for the sake of its web servers.
const openLang = "--add-opens=java.base/java.lang=ALL-UNNAMED"

// YARN is a running ResourceManager, NodeManager and JobHistoryServer, each in a
// JVM of its own with the default heap, compilers and collector.
//
// Every address that can be configured is on loopback. Hadoop has no such
// setting for the ShuffleHandler or for a running job's MRAppMaster, which
// listen on all interfaces: on an open network, use a network namespace.
type YARN struct {
	// ConfDir holds the four site files, as HADOOP_CONF_DIR does.
	ConfDir string
	// PIDs are the daemons' processes.
	PIDs []int
}

// StartYARN returns once the node has registered. The properties, of YARN or of
// MapReduce, outrank the harness's own. The daemons stop when the test ends.
func StartYARN(tb testing.TB, hdfs *HDFS, properties map[string]string) *YARN {
	tb.Helper()
	cluster := &YARN{ConfDir: tb.TempDir()}
	if err := os.CopyFS(cluster.ConfDir, os.DirFS(hdfs.ConfDir)); err != nil {
		tb.Fatal(err)
	}
	settings := yarnSettings(tb, cluster.ConfDir)
	maps.Copy(settings, freeAddresses(tb))
	maps.Copy(settings, properties)
	yarnSite, mapredSite := conf.New(), conf.New()
	for name, value := range settings {
		site := yarnSite
		if strings.Contains(name, "mapreduce.") {
			site = mapredSite
		}
		site.Set(name, value, conf.SourceProgram)
	}
	writeSiteFile(tb, yarnSite, filepath.Join(cluster.ConfDir, "yarn-site.xml"))
	writeSiteFile(tb, mapredSite, filepath.Join(cluster.ConfDir, "mapred-site.xml"))

	cluster.start(tb, "resourcemanager", "yarn.resourcemanager.address")
	cluster.start(tb, "history", "mapreduce.jobhistory.address")
	cluster.start(tb, "nodemanager", "yarn.nodemanager.address")
	return cluster
}

// Client returns a command, not yet started, that runs the main of a class as
// `hadoop jar` would: on this cluster, in a JVM with its default settings.
func (y *YARN) Client(tb testing.TB, class string, args ...string) *exec.Cmd {
	tb.Helper()
	return withConfDir(tb, jvm(tb, []string{openLang}, class, args...), y.ConfDir)
}

func (y *YARN) start(tb testing.TB, name, addressKey string) {
	tb.Helper()
	daemon := y.Client(tb, "spindle.harness.Yarn", name, addressKey)
	java, err := filepath.EvalSymlinks(daemon.Path)
	if err != nil {
		tb.Fatal(err)
	}
	// Containers are launched as $JAVA_HOME/bin/java.
	daemon.Env = append(daemon.Env, "JAVA_HOME="+filepath.Dir(filepath.Dir(java)))
	daemon.Cancel = func() error { return daemon.Process.Signal(syscall.SIGTERM) }
	daemon.WaitDelay = stopLimit
	startDaemon(tb, daemon)
	y.PIDs = append(y.PIDs, daemon.Process.Pid)
}

func yarnSettings(tb testing.TB, confDir string) map[string]string {
	tb.Helper()
	dir := tb.TempDir()
	classpath := strings.Join(append([]string{confDir}, filepath.SplitList(Classpath(tb))...), ",")
	containerFlags := openLang + " -Djava.net.preferIPv4Stack=true -Djdk.net.hosts.file=" + writeHosts(tb, dir)
	return map[string]string{
		"hadoop.tmp.dir": dir,
		"hadoop.http.authentication.signer.secret.provider": "random",

		"yarn.resourcemanager.hostname":                       "127.0.0.1",
		"yarn.scheduler.capacity.root.queues":                 "default",
		"yarn.scheduler.capacity.root.default.capacity":       "100",
		"yarn.scheduler.capacity.maximum-am-resource-percent": "0.5",

		"yarn.nodemanager.hostname":           "127.0.0.1",
		"yarn.nodemanager.aux-services":       "mapreduce_shuffle",
		"yarn.nodemanager.log-dirs":           filepath.Join(dir, "userlogs"),
		"yarn.nodemanager.vmem-check-enabled": "false",
		"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",

		"mapreduce.framework.name":                 "yarn",
		"mapreduce.shuffle.port":                   "0",
		"mapreduce.application.classpath":          classpath,
		"mapreduce.admin.map.child.java.opts":      containerFlags,
		"mapreduce.admin.reduce.child.java.opts":   containerFlags,
		"yarn.app.mapreduce.am.admin-command-opts": containerFlags,
	}
}

// freeAddresses picks the ports beforehand, because the daemons find each other by the site files.
func freeAddresses(tb testing.TB) map[string]string {
	tb.Helper()
	addresses := map[string]string{}
	for _, service := range []string{
		"yarn.resourcemanager", "yarn.resourcemanager.scheduler", "yarn.resourcemanager.resource-tracker",
		"yarn.resourcemanager.admin", "yarn.resourcemanager.webapp",
		"yarn.nodemanager", "yarn.nodemanager.localizer", "yarn.nodemanager.webapp",
		"mapreduce.jobhistory", "mapreduce.jobhistory.admin", "mapreduce.jobhistory.webapp",
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			tb.Fatal(err)
		}
		defer listener.Close() // held until all are picked, so that they differ
		addresses[service+".address"] = listener.Addr().String()
	}
	return addresses
}
