// Package harness sets bridges up for the end-to-end and fault suites, and reads
// back what they publish.
package harness

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/test/contract"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

// Secret is the usual endpoints' HMAC secret.
const Secret = "the secret of the test endpoints"

// Patience and Tick suit require.Eventually on a busy machine.
const (
	Patience = time.Minute
	Tick     = 20 * time.Millisecond
)

// FewTopics is quicker to create than the default set. More entries may be appended.
const FewTopics = `topics:
  - {name: payment, families: [yuno.payment], partitions: 3}
  - {name: rest, families: [yuno.other, paylead.other], partitions: 2}
  - {name: quarantine, families: [quarantine], partitions: 1}
`

// Deployment is a configuration with topics of its own, which its replicas share.
type Deployment struct {
	T testing.TB
	// Kafka is how the test, not the bridge, reaches the cluster.
	Kafka    kafka.Connection
	RedisURL string
	// Prefix comes before each topic's name.
	Prefix    string
	Dir, File string
}

// New makes a deployment on the test bed.
func New(t testing.TB, changes string) *Deployment {
	bed := servers.Get(t)
	return On(t, bed.Connection(), bed.RedisURL, changes)
}

// On makes a deployment on the given servers.
func On(t testing.TB, kafka kafka.Connection, redisURL, changes string) *Deployment {
	d := &Deployment{T: t, Kafka: kafka, RedisURL: redisURL, Prefix: servers.Unique() + ".", Dir: t.TempDir()}
	d.File = filepath.Join(d.Dir, "hookbus.yaml")
	d.Write("topics.yaml", FewTopics)
	d.Configure(changes)
	t.Cleanup(func() {
		if setup, err := d.load(); err == nil {
			servers.DeleteTopics(kafka, setup.AllTopics().Names()...)
		}
	})
	return d
}

// Configure writes the usual configuration, with changes in YAML laid over its
// first two levels. The timeouts are long, as tests run side by side.
func (d *Deployment) Configure(changes string) {
	type object = map[string]any
	settings := object{
		"listen": "127.0.0.1:0", "admin": object{"listen": "127.0.0.1:0"}, "shutdown": object{"drain": "0s"}, "topics": "topics.yaml",
		"kafka":  object{"brokers": d.Kafka.Brokers, "topic_prefix": d.Prefix, "timeout": "30s"},
		"redis":  object{"url": d.RedisURL, "timeout": "7s"},
		"dedupe": object{"lease": "31s"},
		"endpoints": []object{
			{"name": "yuno", "provider": "yuno", "hmac": object{"secrets": Secret}},
			{"name": "paylead", "provider": "paylead", "hmac": object{"secrets": Secret}},
		},
	}
	var laid object
	require.NoError(d.T, yaml.Unmarshal([]byte(changes), &laid))
	for key, value := range laid {
		if section, ok := settings[key].(object); ok {
			maps.Copy(section, value.(object))
		} else {
			settings[key] = value
		}
	}
	text, err := yaml.Marshal(settings)
	require.NoError(d.T, err)
	d.Write("hookbus.yaml", string(text))
}

// Write replaces a file beside the configuration, all at once, and returns its path.
func (d *Deployment) Write(name, content string) string {
	path := filepath.Join(d.Dir, name)
	require.NoError(d.T, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(d.T, os.WriteFile(path+".new", []byte(content), 0o600))
	require.NoError(d.T, os.Rename(path+".new", path))
	return path
}

func (d *Deployment) loader() *config.Loader {
	return &config.Loader{File: d.File}
}

func (d *Deployment) load() (*config.Setup, error) { return config.Load(d.loader()) }

// Setup returns the configuration as it stands.
func (d *Deployment) Setup() *config.Setup {
	setup, err := d.load()
	require.NoError(d.T, err)
	return setup
}

// Output is what a command printed, and how it ended.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the hookbus command with the configuration, in its directory.
func (d *Deployment) Run(args ...string) Output {
	return Command(d.T, d.Dir, append(args, "--config", d.File)...)
}

// Must is Run, for a command that has to succeed. It returns what it printed.
func (d *Deployment) Must(args ...string) string {
	d.T.Helper()
	output := d.Run(args...)
	require.Zero(d.T, output.Code, output)
	return output.Stdout
}

// Command runs the hookbus command in a directory.
func Command(t testing.TB, dir string, args ...string) Output {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(servers.Hookbus(t), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(t, err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Events returns what a topic holds, having checked each record against the contract.
func (d *Deployment) Events(topic string) (events []schema.Event) {
	d.T.Helper()
	servers.EachRecord(d.T, d.Kafka, d.Prefix+topic, func(record kafkago.Message) {
		require.NoError(d.T, contract.Validate(record.Value))
		event, err := schema.Decode(record.Value)
		require.NoError(d.T, err)
		require.Equal(d.T, event.Key(), string(record.Key))
		require.Equal(d.T, kafkago.Header{Key: "content-type", Value: []byte("application/cloudevents+json")}, record.Headers[0])
		require.WithinDuration(d.T, time.Now(), record.Time, time.Hour, "the timestamp must be the time of publishing")
		events = append(events, event)
	})
	return events
}
