// Package embedded runs a Kafka-compatible broker and a Redis-compatible server
// inside the process, for `hookbus dev` and for tests. Neither replicates.
package embedded

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/gofrs/flock"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/hookbus/hookbus/bridge/internal/pause"
)

// Servers is a running broker and Redis.
type Servers struct {
	kafka     *kfake.Cluster
	redis     *miniredis.Miniredis
	lock      *flock.Flock
	stopClock context.CancelFunc
}

const clusterPrefix = "embedded-"

// IsCluster reports whether a cluster's id is that of an embedded broker.
func IsCluster(id string) bool { return strings.HasPrefix(id, clusterPrefix) }

// Start runs the broker on kafkaAddress and Redis on a free loopback port. The
// broker keeps its records in dataDir, or in memory if that is empty.
func Start(kafkaAddress, dataDir string) (_ *Servers, err error) {
	s := new(Servers)
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	options := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.ClusterID(clusterPrefix + cmp.Or(dataDir, rand.Text())), // It scopes what Redis remembers.
		kfake.GroupMinSessionTimeout(time.Second),
		kfake.ListenFn(func(network, _ string) (net.Listener, error) { return net.Listen(network, kafkaAddress) }),
	}
	if dataDir != "" {
		s.lock = flock.New(filepath.Join(dataDir, "lock"))
		if locked, err := s.lock.TryLock(); !locked {
			return nil, cmp.Or(err, fmt.Errorf("another broker is using %s", dataDir))
		}
		options = append(options, kfake.DataDir(dataDir), kfake.SyncWrites())
	}
	if s.kafka, err = kfake.NewCluster(options...); err != nil {
		return nil, fmt.Errorf("embedded broker: %w", err)
	}
	if s.redis, err = miniredis.Run(); err != nil {
		return nil, fmt.Errorf("embedded Redis: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stopClock = stop
	go s.expireKeys(ctx)
	return s, nil
}

// expireKeys moves Redis's clock, without which no lease would ever end. Its own
// ClockTTL sorts every key at every command, and times out at a few thousand.
func (s *Servers) expireKeys(ctx context.Context) {
	for last, wait := time.Now(), time.Duration(0); pause.For(ctx, max(wait, 10*time.Millisecond)); {
		now := time.Now()
		s.redis.FastForward(now.Sub(last))
		last, wait = now, min(20*time.Since(now), time.Second)
	}
}

// Brokers returns the broker's address.
func (s *Servers) Brokers() []string { return s.kafka.ListenAddrs() }

// RedisURL returns the URL of the Redis server.
func (s *Servers) RedisURL() string { return "redis://" + s.redis.Addr() }

// Close stops both servers.
func (s *Servers) Close() {
	if s.redis != nil {
		s.stopClock()
		s.redis.Close()
	}
	if s.kafka != nil {
		s.kafka.Close()
	}
	if s.lock != nil {
		_ = s.lock.Close()
	}
}
