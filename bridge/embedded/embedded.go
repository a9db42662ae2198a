// Package embedded runs a Kafka-compatible broker and a Redis-compatible server
// inside the process, for `hookbus dev` and for tests. Neither replicates.
package embedded

import (
	"fmt"
	"net"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/twmb/franz-go/pkg/kfake"
)

// Servers is a running broker and Redis.
type Servers struct {
	Kafka *kfake.Cluster
	Redis *miniredis.Miniredis
}

// Start runs the broker on kafkaAddress and Redis on a free loopback port. The
// broker keeps its records in dataDir, or in memory if that is empty.
func Start(kafkaAddress, dataDir string) (*Servers, error) {
	options := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.GroupMinSessionTimeout(time.Second),
		kfake.ListenFn(func(network, _ string) (net.Listener, error) { return net.Listen(network, kafkaAddress) }),
	}
	if dataDir != "" {
		options = append(options, kfake.DataDir(dataDir), kfake.SyncWrites())
	}
	broker, err := kfake.NewCluster(options...)
	if err != nil {
		return nil, fmt.Errorf("embedded broker: %w", err)
	}
	redis, err := miniredis.Run()
	if err != nil {
		broker.Close()
		return nil, fmt.Errorf("embedded Redis: %w", err)
	}
	redis.ClockTTL(true) // Without it, no lease would ever end.
	return &Servers{Kafka: broker, Redis: redis}, nil
}

// Brokers returns the broker's address.
func (s *Servers) Brokers() []string { return s.Kafka.ListenAddrs() }

// RedisURL returns the URL of the Redis server.
func (s *Servers) RedisURL() string { return "redis://" + s.Redis.Addr() }

// Close stops both servers.
func (s *Servers) Close() {
	s.Redis.Close()
	s.Kafka.Close()
}
