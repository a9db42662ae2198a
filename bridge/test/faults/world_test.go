package faults

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go/protocol/metadata"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// The bridge's and Kafka's timeouts are shortened, to fit many faults in a run.
const (
	deadline = 2 * time.Second
	lease    = 3 * time.Second
)

// world is the servers, and a balancer that follows /readyz. The replicas reach
// Kafka and Redis through relays, which can lose replies.
type world struct {
	t *testing.T
	*checker

	brokers          []*servers.Process // by id
	redis            *servers.Sentinel
	toKafka, toRedis *servers.Relay
	replicas         [2]*replica
}

type replica struct {
	*harness.Replica
	ready atomic.Bool
	// freezes is odd while it is frozen.
	freezes atomic.Int64
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{t: t}
	kafka, brokers := startKafka(t, "broker.session.timeout.ms=3000\nreplica.lag.time.max.ms=4000")
	w.brokers = brokers
	w.redis = servers.StartSentinel(t)
	var err error
	w.toKafka, err = servers.NewKafkaRelay(kafka.Brokers, 0)
	require.NoError(t, err)
	t.Cleanup(w.toKafka.Close)
	w.toRedis, err = servers.NewRedisRelay(slices.AppendSeq([]string{w.redis.Sentinel}, maps.Keys(w.redis.Servers)), 0)
	require.NoError(t, err)
	t.Cleanup(w.toRedis.Close)

	d := harness.On(t, kafka, "redis://unused", fmt.Sprintf(`{kafka: {brokers: %q, timeout: %v}, dedupe: {lease: %v}, shutdown: {drain: 1s}, log: {level: warn},
		redis: {sentinel: {master: main, addresses: %q}}}`, strings.Join(w.toKafka.Addresses, ","), deadline, lease, w.toRedis.Addresses[0]))
	d.Write("topics.yaml", topicsYAML)
	w.checker = &checker{deployment: d, providers: newProviders(seed, w.balance)}
	for i := range w.replicas {
		r := &replica{Replica: d.Serve()}
		w.replicas[i] = r
		go func() {
			for ; t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
				r.ready.Store(servers.Ready(r.Admin)() == nil)
			}
		}()
	}
	w.awaitHealth()
	return w
}

// startKafka gives the controller a process of its own, so that two brokers can
// fail without taking the quorum along.
func startKafka(t *testing.T, timeouts string) (direct kafka.Connection, brokers []*servers.Process) {
	const clusterID = "ZmF1bHQtc3VpdGUtMDAwMQ"
	controller := servers.FreeAddress()
	shared := timeouts + "\ncontroller.quorum.voters=9@" + controller + `
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
broker.heartbeat.interval.ms=400
replica.fetch.backoff.ms=200
auto.leader.rebalance.enable=false
log.segment.bytes=33554432
`
	servers.StartBroker(t, clusterID, shared+"node.id=9\nprocess.roles=controller\nlisteners=CONTROLLER://"+controller)
	for id := range 3 {
		address := servers.FreeAddress()
		direct.Brokers = append(direct.Brokers, address)
		brokers = append(brokers, servers.StartBroker(t, clusterID, fmt.Sprintf("%snode.id=%d\nprocess.roles=broker\nlisteners=PLAINTEXT://%s", shared, id, address)))
	}
	for id, broker := range brokers {
		pool := kafka.Connection{Brokers: direct.Brokers[id : id+1]}.Pool()
		require.NoError(t, broker.Await(func() error {
			layout, err := pool.Metadata(t.Context(), nil)
			if err == nil && len(layout.Brokers) < 3 {
				err = errors.New("it does not see the others")
			}
			return err
		}))
		pool.Close()
	}
	return direct, brokers
}

func (w *world) balance() (*harness.Replica, func() bool) {
	for _, i := range rand.Perm(len(w.replicas)) {
		if r := w.replicas[i]; r.ready.Load() {
			before := r.freezes.Load()
			return r.Replica, func() bool { return before%2 == 1 || r.freezes.Load() != before }
		}
	}
	return nil, never
}

func (w *world) await(what string, condition func() bool) {
	w.t.Helper()
	require.Eventually(w.t, condition, 3*time.Minute, 50*time.Millisecond, "waiting for %s", what)
}

// layout is nil while Kafka does not answer.
func (w *world) layout() *kafka.Metadata {
	pool := w.deployment.Kafka.Pool()
	defer pool.Close()
	prefix := w.deployment.Prefix
	layout, _ := pool.Metadata(w.t.Context(), []string{prefix + "payment", prefix + "rest", prefix + "quarantine", prefix + "expendable"})
	return layout
}

// awaitInSync waits until every broker is up and every partition has three copies.
func (w *world) awaitInSync() (layout *kafka.Metadata) {
	for id, broker := range w.brokers {
		require.NoError(w.t, broker.Await(servers.Listening(w.deployment.Kafka.Brokers[id])))
	}
	w.await("all replicas to be in sync", func() bool {
		if layout = w.layout(); layout == nil || len(layout.Brokers) < 3 {
			return false
		}
		for _, topic := range layout.Topics {
			if topic.Err != nil || slices.ContainsFunc(topic.Partitions, func(p metadata.ResponsePartition) bool { return len(p.IsrNodes) < 3 }) {
				return false
			}
		}
		return true
	})
	return layout
}

func (w *world) awaitHealth() {
	w.awaitInSync()
	w.redis.AwaitReplica()
	for _, r := range w.replicas {
		w.await("a replica to be ready", r.ready.Load)
	}
}

func (w *world) restart(processes ...*servers.Process) {
	for _, p := range processes {
		require.NoError(w.t, p.Start())
	}
}

func kill(processes ...*servers.Process) {
	for _, p := range processes {
		p.Stop(os.Kill)
	}
}

func (w *world) onRedis(command ...any) {
	client := redis.NewClient(&redis.Options{Addr: w.redis.MasterAddress()})
	defer client.Close()
	require.NoError(w.t, client.Do(w.t.Context(), command...).Err())
}
