package servers

import (
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// RedisCluster is a Redis Cluster of three masters.
type RedisCluster struct {
	Nodes     []string
	Processes []*Process

	t testing.TB
}

// StartRedisCluster starts the nodes, each with the given lines of redis.conf,
// and waits until they form a cluster.
func StartRedisCluster(t testing.TB, settings ...string) *RedisCluster {
	c := &RedisCluster{t: t}
	for range 3 {
		address := FreeAddress()
		_, busPort, _ := net.SplitHostPort(FreeAddress())
		c.Nodes = append(c.Nodes, address)
		c.Processes = append(c.Processes, StartRedis(t, address, append([]string{"cluster-enabled yes", "cluster-port " + busPort}, settings...)))
	}
	output, err := exec.Command("redis-cli", append([]string{"--cluster-yes", "--cluster", "create"}, c.Nodes...)...).CombinedOutput()
	require.NoError(t, err, string(output))
	c.AwaitHealthy()
	return c
}

// AwaitHealthy waits until every node says that the cluster works.
func (c *RedisCluster) AwaitHealthy() {
	for _, address := range c.Nodes {
		node := redis.NewClient(&redis.Options{Addr: address})
		require.Eventually(c.t, func() bool {
			return strings.Contains(node.ClusterInfo(c.t.Context()).Val(), "state:ok")
		}, time.Minute, 50*time.Millisecond)
		require.NoError(c.t, node.Close())
	}
}

// AddReplica gives a node, by its index, a replica that has copied it.
func (c *RedisCluster) AddReplica(of int, settings ...string) {
	address := FreeAddress()
	_, busPort, _ := net.SplitHostPort(FreeAddress())
	StartRedis(c.t, address, append([]string{"cluster-enabled yes", "cluster-port " + busPort}, settings...))
	master, replica := redis.NewClient(&redis.Options{Addr: c.Nodes[of]}), redis.NewClient(&redis.Options{Addr: address})
	defer master.Close()
	defer replica.Close()
	ctx := c.t.Context()
	_, port, _ := net.SplitHostPort(address)
	require.NoError(c.t, master.Do(ctx, "cluster", "meet", "127.0.0.1", port, busPort).Err())
	require.Eventually(c.t, func() bool { return replica.ClusterReplicate(ctx, master.ClusterMyID(ctx).Val()).Err() == nil }, time.Minute, 50*time.Millisecond)
	for _, node := range c.Nodes {
		client := redis.NewClient(&redis.Options{Addr: node})
		require.Eventually(c.t, func() bool {
			return strings.Contains(client.ClusterNodes(ctx).Val(), " slave ") && strings.Contains(replica.Info(ctx, "replication").Val(), "link_status:up")
		}, time.Minute, 50*time.Millisecond)
		require.NoError(c.t, client.Close())
	}
}
