package testbed

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Process is a server that one test owns, and may kill, freeze and restart.
type Process struct {
	// Log is the file that takes its output.
	Log string

	t      testing.TB
	argv   []string
	env    []string
	cmd    *exec.Cmd
	exited chan struct{}
}

// StartProcess runs a program with env added to the environment, and kills it
// when the test ends.
func StartProcess(t testing.TB, env []string, argv ...string) *Process {
	t.Helper()
	p := &Process{t: t, argv: argv, env: env, Log: filepath.Join(t.TempDir(), "output.log")}
	p.Start()
	t.Cleanup(func() {
		p.Stop(os.Kill)
		if output := p.Output(); t.Failed() {
			t.Logf("last output of %s:\n%s", argv[0], output[max(0, len(output)-2000):])
		}
	})
	return p
}

// Start runs the program again after Stop.
func (p *Process) Start() {
	p.t.Helper()
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(p.t, err)
	defer log.Close()
	cmd, exited := exec.Command(p.argv[0], p.argv[1:]...), make(chan struct{})
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), p.env...), log, log
	require.NoError(p.t, cmd.Start())
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
}

// PID returns the id of the current run.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Stop sends a signal, waits for the process to end and returns its exit code.
func (p *Process) Stop(signal os.Signal) int {
	p.Signal(signal)
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Output returns all that it has printed, over all its runs.
func (p *Process) Output() string {
	output, _ := os.ReadFile(p.Log)
	return string(output)
}

// AwaitPort waits until the process accepts connections at address.
func (p *Process) AwaitPort(address string) {
	p.t.Helper()
	for deadline := time.After(3 * time.Minute); ; {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return
		}
		select {
		case <-p.exited:
			p.t.Fatalf("%s ended before it listened on %s", p.argv[0], address)
		case <-deadline:
			p.t.Fatalf("%s does not listen on %s", p.argv[0], address)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

var handedOut sync.Map

// FreeAddress returns a loopback address on which nothing listens. Its port is
// below those that the system gives to outgoing connections, so it is still
// free when a server restarts.
func FreeAddress() string {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", 20000+rand.IntN(12000))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			_ = listener.Close()
			return address
		}
	}
}

// Root returns the top directory of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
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
	return StartProcess(t, []string{"KAFKA_CLUSTER_ID=" + clusterID}, argv...)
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
	p.AwaitPort(address)
	return p
}
