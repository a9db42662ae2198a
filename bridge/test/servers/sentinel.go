package servers

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// Sentinel is a Redis master named "main", its replica, and one sentinel.
type Sentinel struct {
	// Sentinel is the sentinel's address.
	Sentinel string
	// Servers has the master and the replica, by address.
	Servers map[string]*Process

	t      testing.TB
	client *redis.SentinelClient
}

// StartSentinel starts the three, and waits until a failover would work.
func StartSentinel(t testing.TB) *Sentinel {
	master, replica := FreeAddress(), FreeAddress()
	s := &Sentinel{t: t, Sentinel: FreeAddress(), Servers: map[string]*Process{}}
	target := strings.Replace(master, ":", " ", 1)
	s.Servers[master] = StartRedis(t, master, []string{"repl-diskless-sync-delay 0"})
	s.Servers[replica] = StartRedis(t, replica, []string{"repl-diskless-sync-delay 0", "replicaof " + target})
	s.client = redis.NewSentinelClient(&redis.Options{Addr: s.Sentinel})
	t.Cleanup(func() { _ = s.client.Close() })
	s.awaitCopy(master)
	StartRedis(t, s.Sentinel, []string{
		"sentinel monitor main " + target + " 1", "sentinel down-after-milliseconds main 2000", "sentinel failover-timeout main 4000",
	}, "--sentinel")
	s.AwaitReplica()
	return s
}

// MasterAddress returns where the sentinel says the master is.
func (s *Sentinel) MasterAddress() string {
	address, err := s.client.GetMasterAddrByName(context.Background(), "main").Result()
	require.NoError(s.t, err)
	return net.JoinHostPort(address[0], address[1])
}

// Master returns the master's process.
func (s *Sentinel) Master() *Process { return s.Servers[s.MasterAddress()] }

// AwaitReplica waits until the replica has all that was written, and the sentinel knows it.
func (s *Sentinel) AwaitReplica() {
	require.Eventually(s.t, func() bool {
		replicas := s.client.Replicas(context.Background(), "main").Val()
		return len(replicas) == 1 && replicas[0]["flags"] == "slave" && replicas[0]["master-link-status"] == "ok"
	}, time.Minute, 50*time.Millisecond)
	s.awaitCopy(s.MasterAddress())
}

func (s *Sentinel) awaitCopy(master string) {
	client := redis.NewClient(&redis.Options{Addr: master, PoolSize: 1})
	defer client.Close()
	require.Eventually(s.t, func() bool {
		return client.Set(context.Background(), "copied", 1, 0).Err() == nil && client.Wait(context.Background(), 1, time.Second).Val() == 1
	}, time.Minute, 50*time.Millisecond)
}
