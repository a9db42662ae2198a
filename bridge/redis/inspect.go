package redis

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"

	goredis "github.com/redis/go-redis/v9"
)

// Probe returns a write that stores nothing. Unlike PING, it fails on a server that is full
// or read-only, and for a user who may not write. In a Cluster it goes to the shard of a key.
func Probe(key string) []any { return []any{"set", "hb:probe{" + key + "}", 1, "xx"} }

const probeScript = `return redis.call("GET", KEYS[1])`

// ErrClusterNode refuses a lone node of a Cluster, which holds only some of the keys.
var ErrClusterNode = errors.New("redis.url names a node of a Redis Cluster; list it in redis.cluster instead")

// Explain names the cause where a lone server answers as only a Cluster's node does.
func Explain(client goredis.UniversalClient, err error) error {
	_, lone := client.(*goredis.Client)
	if _, moved := goredis.IsMovedError(err); lone && (moved || goredis.IsClusterDownError(err)) {
		return ErrClusterNode
	}
	return err
}

// Health is what a server says of itself.
type Health struct {
	// Evicts is the eviction policy of a server that may drop keys before their time.
	Evicts string
	// Volatile is set where a restart would forget recent events.
	Volatile bool
	// Free is the least memory that a server has left under maxmemory, or nil where none has a limit.
	Free *int64
	// Unknown says why these could not be read.
	Unknown error
}

// Inspect returns an error unless Redis takes the bridge's commands.
func (r Options) Inspect(ctx context.Context) (health Health, err error) {
	client, err := r.Client()
	if err != nil {
		return health, err
	}
	defer client.Close()
	// The probes' keys lie in different thirds of a Cluster's slots.
	for _, command := range [][]any{Probe("a"), Probe("b"), Probe("c"), {"eval", probeScript, 1, "hb:probe"}} {
		if err := client.Do(ctx, command...).Err(); err != nil && !errors.Is(err, goredis.Nil) {
			return health, Explain(client, err)
		}
	}

	var mu sync.Mutex
	var clustered bool
	read := func(ctx context.Context, server *goredis.Client) error {
		info := server.InfoMap(ctx)
		mu.Lock()
		defer mu.Unlock()
		clustered = info.Item("Cluster", "cluster_enabled") == "1"
		if policy := info.Item("Memory", "maxmemory_policy"); policy == "" {
			return cmp.Or(info.Err(), errors.New("INFO does not give maxmemory_policy"))
		} else if policy != "noeviction" {
			health.Evicts = policy
		}
		limit, _ := strconv.ParseInt(info.Item("Memory", "maxmemory"), 10, 64) // Absent is as good as no limit.
		used, _ := strconv.ParseInt(info.Item("Memory", "used_memory"), 10, 64)
		if limit > 0 && (health.Free == nil || limit-used < *health.Free) {
			health.Free = new(limit - used)
		}
		health.Volatile = health.Volatile || info.Item("Persistence", "aof_enabled") == "0" && info.Item("Replication", "connected_slaves") == "0"
		return nil
	}
	if cluster, ok := client.(*goredis.ClusterClient); ok {
		health.Unknown = cluster.ForEachMaster(ctx, read)
	} else if health.Unknown = read(ctx, client.(*goredis.Client)); clustered {
		return health, ErrClusterNode
	}
	return health, nil
}

// Refuses returns an error only if Redis answers, and turns the credentials
// down or is the wrong kind of server.
func (r Options) Refuses(ctx context.Context) error {
	if _, err := r.Inspect(ctx); goredis.IsAuthError(err) || goredis.IsPermissionError(err) || errors.Is(err, ErrClusterNode) {
		return err
	}
	return nil
}
