// Package servers gives tests and benchmarks what hookbus talks to, all on
// loopback: Kafka and Redis, child processes, a relay that delays and loses
// replies, a certificate authority and a token issuer.
//
// A package's tests share one Kafka, one Redis and one PostgreSQL: those named in the
// environment, else containers when Docker is there, else embedded ones.
package servers

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/dev/embedded"
	"github.com/hookbus/hookbus/bridge/kafka"
)

// The kinds of bed, as HOOKBUS_TEST_BED names them.
const (
	Environment = "environment"
	Containers  = "containers"
	Embedded    = "embedded"
)

// Bed is the servers that a package's tests share. Other test runs may
// be using them too, so a test names its topics, groups and keys with Unique.
type Bed struct {
	Kind     string
	Brokers  []string
	RedisURL string
	// PostgresURL is empty on the embedded bed.
	PostgresURL string
	stop        func()
}

var (
	started *Bed
	shared  = sync.OnceValues(func() (bed *Bed, err error) {
		if started, err = start(context.Background()); err == nil {
			fmt.Printf("test bed: %s (Kafka %s)\n", started.Kind, strings.Join(started.Brokers, ","))
		}
		return started, err
	})
)

// Main is the body of TestMain for a package that calls Get.
func Main(m *testing.M) {
	// These tests mostly wait, so more can run than there are cores. -parallel still overrides it.
	_ = flag.Set("test.parallel", strconv.Itoa(max(runtime.GOMAXPROCS(0), 4))) // The flag exists in every test binary.
	m.Run()
	_ = os.RemoveAll(binaryDir)
	if started != nil && started.stop != nil {
		started.stop()
	}
}

// Get returns the bed, which it starts on first use.
func Get(t testing.TB) *Bed {
	t.Helper()
	bed, err := shared()
	require.NoError(t, err, "starting the test bed")
	return bed
}

func start(ctx context.Context) (*Bed, error) {
	brokers, redisURL := os.Getenv("HOOKBUS_TEST_KAFKA"), os.Getenv("HOOKBUS_TEST_REDIS")
	kind := os.Getenv("HOOKBUS_TEST_BED")
	switch {
	case kind != "":
	case brokers != "" || redisURL != "":
		kind = Environment
	case dockerRuns(ctx):
		kind = Containers
	default:
		kind = Embedded
	}
	switch kind {
	case Environment:
		if brokers == "" || redisURL == "" {
			return nil, errors.New("set both HOOKBUS_TEST_KAFKA and HOOKBUS_TEST_REDIS")
		}
		return &Bed{Kind: kind, Brokers: strings.Split(brokers, ","), RedisURL: redisURL, PostgresURL: os.Getenv("HOOKBUS_TEST_POSTGRES")}, nil
	case Containers:
		return startContainers(ctx)
	case Embedded:
		servers, err := embedded.Start("127.0.0.1:0", "")
		if err != nil {
			return nil, err
		}
		return &Bed{Kind: kind, Brokers: servers.Brokers(), RedisURL: servers.RedisURL(), stop: servers.Close}, nil
	}
	return nil, fmt.Errorf("HOOKBUS_TEST_BED: use %s, %s or %s", Environment, Containers, Embedded)
}

// Connection returns the way to the bed's Kafka.
func (b *Bed) Connection() kafka.Connection { return kafka.Connection{Brokers: b.Brokers} }

// Redis returns a client of the bed's Redis that is closed when the test ends.
func (b *Bed) Redis(t testing.TB) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(b.RedisURL)
	require.NoError(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// Unique returns a name that no other test has, fit for a topic, group or key.
func Unique() string { return "t" + strings.ToLower(rand.Text()[:10]) }

// Need skips a test that lacks something, such as a program. When
// HOOKBUS_TEST_BED=environment, as in CI, it fails the test instead.
func Need(t testing.TB, present bool, what string) {
	t.Helper()
	switch {
	case present:
	case os.Getenv("HOOKBUS_TEST_BED") == Environment:
		t.Fatalf("this test needs %s", what)
	default:
		t.Skipf("this test needs %s", what)
	}
}
