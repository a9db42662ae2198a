package faults

import (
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
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// The bridge's and Kafka's timeouts are shortened, to fit many faults in a run.
const (
	deadline = 2 * time.Second
	lease    = 3 * time.Second
)

// world is the servers, the consumers, and a balancer that follows /readyz. The replicas reach
// Kafka and Redis through relays, which can lose replies.
type world struct {
	t *testing.T
	*checker
	consumers
	syncs
	shop *shop

	*cluster
	redis            *servers.Sentinel
	toKafka, toRedis *servers.Relay
	replicas         [2]*replica
}

type replica struct {
	*harness.Replica
	ready atomic.Bool
	// freezes is odd while it is frozen.
	freezes atomic.Int64
	logRead int64
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{t: t, checker: new(checker)}
	t.Cleanup(func() { // This runs last, so that the servers' logs do not bury it.
		assert.Zero(t, len(w.breaches), "breaches with -seed %d:\n%s", seed, strings.Join(w.breaches[:min(len(w.breaches), 10)], "\n"))
	})
	w.cluster = startKafka(t, "broker.session.timeout.ms=3000\nreplica.lag.time.max.ms=4000")
	w.redis = servers.StartSentinel(t)
	var err error
	w.toKafka, err = servers.NewKafkaRelay(w.direct.Brokers, 0)
	require.NoError(t, err)
	t.Cleanup(w.toKafka.Close)
	w.toRedis, err = servers.NewRedisRelay(slices.AppendSeq([]string{w.redis.Sentinel}, maps.Keys(w.redis.Servers)), 0)
	require.NoError(t, err)
	t.Cleanup(w.toRedis.Close)

	w.shop = newShop(t, seed, w.balance)
	d := harness.On(t, w.direct, "redis://unused", w.settings(harness.Secret))
	d.Write("topics.yaml", topicsYAML)
	w.deployment, w.providers = d, newProviders(seed, w.balance)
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
	w.startConsumers()
	w.startSyncs()
	t.Cleanup(func() { // This runs first, as the servers print their logs only for a test that has failed.
		w.mu.Lock()
		defer w.mu.Unlock()
		if len(w.breaches) > 0 {
			t.Fail()
		}
	})
	return w
}

func (w *world) settings(secret string) string {
	return fmt.Sprintf(`{kafka: {brokers: %q, timeout: %v}, dedupe: {lease: %v}, shutdown: {drain: 1s}, log: {level: warn},
		redis: {sentinel: {master: main, addresses: %q}}, buffer: {keys: %q}, sync: {overdue: 2s, interval: 4s}, %s}`,
		strings.Join(w.toKafka.Addresses, ","), deadline, lease, w.toRedis.Addresses[0], harness.Secret+", for the buffer", endpointsYAML(secret, w.shop.API))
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
	if !w.expect(assert.Eventually(w.t, condition, 3*time.Minute, 50*time.Millisecond), "waited in vain for %s", what) {
		w.t.FailNow()
	}
}

// expect records a breach unless a condition is met, and returns the condition.
func (w *world) expect(met bool, format string, args ...any) bool {
	if !met {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.breach(format, args...)
	}
	return met
}

func (w *world) topics() (names []string) {
	for _, name := range topicNames {
		names = append(names, w.deployment.Prefix+name)
	}
	return names
}

// awaitInSync waits until every broker is up and every partition has three copies.
func (w *world) awaitInSync() (metadata kadm.Metadata) {
	for id, broker := range w.brokers {
		require.NoError(w.t, broker.Await(servers.Listening(w.direct.Brokers[id])))
	}
	w.await("all replicas to be in sync", func() bool {
		var err error
		metadata, err = w.admin.Metadata(w.t.Context())
		inSync := err == nil && len(metadata.Brokers) == 3 && !slices.ContainsFunc(w.topics(), func(name string) bool { return !metadata.Topics.Has(name) })
		metadata.Topics.EachPartition(func(p kadm.PartitionDetail) { inSync = inSync && len(p.ISR) == 3 })
		return inSync
	})
	return metadata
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
