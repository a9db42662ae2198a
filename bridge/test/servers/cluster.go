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
