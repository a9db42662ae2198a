package servers

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// StartProcess runs a program with env added to the environment, and kills it
// when the test ends.
func StartProcess(t testing.TB, env []string, argv ...string) *Process {
	t.Helper()
	p := &Process{Argv: argv, Env: env, Log: filepath.Join(t.TempDir(), "output.log")}
	require.NoError(t, p.Start())
	t.Cleanup(func() {
		p.Stop(os.Kill)
		if output, _ := os.ReadFile(p.Log); bytes.Contains(output, []byte("WARNING: DATA RACE")) {
			t.Errorf("%s has a data race:\n%s", argv[0], output)
		} else if t.Failed() {
			t.Logf("last output of %s:\n%s", argv[0], p.Tail())
		}
	})
	return p
}

// Root returns the top directory of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// YunoDocs returns the directory that may hold a copy of Yuno's example payloads
// and OpenAPI file, which are not ours to publish.
func YunoDocs() string {
	return cmp.Or(os.Getenv("HOOKBUS_TEST_YUNO_DOCS"), filepath.Join(Root(), "..", "shared", "yuno"))
}

// KafkaClassPath returns Java's class path for Apache Kafka and its tools. It
// is the mark of a test that needs real servers of its own; see Need.
func KafkaClassPath(t testing.TB) string {
	t.Helper()
	jars := os.Getenv("HOOKBUS_TEST_KAFKA_JARS")
	Need(t, jars != "", `Apache Kafka and Redis: .ci/servers install; eval "$(.ci/servers start)"`)
	return filepath.Join(jars, "*")
}

// StartBroker runs an Apache Kafka node from properties that add to those in
// .ci/kafka/server.properties. It does not wait for the node to be up. The
// nodes of a cluster share a clusterID; an empty one is made up.
func StartBroker(t testing.TB, clusterID, properties string, formatArgs ...string) *Process {
	t.Helper()
	KafkaClassPath(t)
	dir := t.TempDir()
	file := filepath.Join(dir, "kafka.properties")
	require.NoError(t, os.WriteFile(file, []byte(properties+"\nlog.dirs="+filepath.Join(dir, "data")+"\n"), 0o600))
	argv := append([]string{filepath.Join(Root(), ".ci", "servers"), "broker", file}, formatArgs...)
	// Without the optimising compiler it starts sooner, and these brokers start often.
	return StartProcess(t, []string{"KAFKA_CLUSTER_ID=" + clusterID, "JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1"}, argv...)
}

// StartRedis runs redis-server at address, without persistence, and waits for
// it. Each setting is a line of redis.conf.
func StartRedis(t testing.TB, address string, settings []string, args ...string) *Process {
	t.Helper()
	KafkaClassPath(t)
	dir := t.TempDir()
	host, port, _ := net.SplitHostPort(address)
	file := filepath.Join(dir, "redis.conf")
	lines := append([]string{"bind " + host, "port " + port, `save ""`, fmt.Sprintf("dir %q", dir)}, settings...)
	require.NoError(t, os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	p := StartProcess(t, nil, append([]string{"redis-server", file}, args...)...)
	require.NoError(t, p.Await(Listening(address)))
	return p
}
