package dedupe

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/redis/go-redis/v9"
)

// probe is a write that stores nothing. Unlike PING, it fails on a server that
// is full or read-only, and for a user who may not write. In a Cluster it goes
// to the shard of the given key.
func probe(ctx context.Context, key string) *redis.StringCmd {
	return redis.NewStringCmd(ctx, "set", "hb:probe{"+key+"}", done, "xx")
}

// Health is what a server says of itself.
type Health struct {
	// Evicts is the eviction policy of a server that may drop keys before their time.
	Evicts string
	// Volatile is set where a restart would forget recent events.
	Volatile bool
	// Unknown says why the two could not be read.
	Unknown error
}

// Inspect returns an error unless Redis takes the bridge's commands.
func (r Redis) Inspect(ctx context.Context) (health Health, err error) {
	client, err := r.Client()
	if err != nil {
		return health, err
	}
	defer client.Close()
	for _, command := range []redis.Cmder{probe(ctx, "hb"), redis.NewCmd(ctx, "eval", releaseScript, 1, "hb:probe", "")} {
		if err := client.Process(ctx, command); err != nil && !errors.Is(err, redis.Nil) {
			return health, err
		}
	}

	var mu sync.Mutex
	read := func(ctx context.Context, server *redis.Client) error {
		info := server.InfoMap(ctx)
		mu.Lock()
		defer mu.Unlock()
		if policy := info.Item("Memory", "maxmemory_policy"); policy == "" {
			return cmp.Or(info.Err(), errors.New("INFO does not give maxmemory_policy"))
		} else if policy != "noeviction" {
			health.Evicts = policy
		}
		health.Volatile = health.Volatile || info.Item("Persistence", "aof_enabled") == "0" && info.Item("Replication", "connected_slaves") == "0"
		return nil
	}
	if cluster, ok := client.(*redis.ClusterClient); ok {
		health.Unknown = cluster.ForEachMaster(ctx, read)
	} else {
		health.Unknown = read(ctx, client.(*redis.Client))
	}
	return health, nil
}

// Refuses returns an error only if Redis answers, and turns the credentials down.
func (r Redis) Refuses(ctx context.Context) error {
	if _, err := r.Inspect(ctx); redis.IsAuthError(err) || redis.IsPermissionError(err) {
		return err
	}
	return nil
}
