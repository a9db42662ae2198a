package consumer

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/schema"
)

// redisMemory keeps two kinds of key, whose form can never change:
//
//	hbc:{scope}:i:<event id>   the offset at which the id was handled
//	hbc:{scope}:r:<record key> a sorted set of "<newest time>@<offset>", scored by offset
//
// The braces keep a partition's keys in one slot of a Cluster.
type redisMemory struct {
	client   redis.UniversalClient
	lifetime time.Duration
}

func idKey(scope, id string) string        { return "hbc:{" + scope + "}:i:" + id }
func resourceKey(scope, key string) string { return "hbc:{" + scope + "}:r:" + key }

func (m redisMemory) recall(ctx context.Context, scope string, items []*item) ([]recollection, error) {
	pipeline := m.client.Pipeline()
	keys, newest := make([]string, len(items)), make([]*redis.StringSliceCmd, len(items))
	asked := map[string]bool{} // The window heeds only the answer for a resource's first item.
	for i, it := range items {
		keys[i] = idKey(scope, it.event.ID)
		if key := it.event.Key(); it.corrupt == nil && !asked[key] {
			asked[key] = true
			newest[i] = pipeline.ZRevRangeByScore(ctx, resourceKey(scope, key), &redis.ZRangeBy{Min: "0", Max: strconv.FormatInt(it.Offset-1, 10), Count: 1})
		}
	}
	offsets := pipeline.MGet(ctx, keys...)
	if _, err := pipeline.Exec(ctx); err != nil {
		return nil, err
	}

	past := make([]recollection, len(items))
	for i, value := range offsets.Val() {
		var errOffset, errTime error
		past[i].handledAt = notHandled
		if text, ok := value.(string); ok {
			past[i].handledAt, errOffset = strconv.ParseInt(text, 10, 64)
		}
		if newest[i] != nil && len(newest[i].Val()) > 0 {
			text, _, _ := strings.Cut(newest[i].Val()[0], "@")
			past[i].newest, errTime = time.Parse(time.RFC3339, text)
		}
		if errOffset != nil || errTime != nil {
			return nil, fmt.Errorf("the keys of event %s hold something that this library did not write", items[i].event.ID)
		}
	}
	return past, nil
}

func (m redisMemory) remember(ctx context.Context, scope string, notes []note) error {
	pipeline := m.client.Pipeline()
	for _, n := range notes {
		if n.id != "" {
			pipeline.Set(ctx, idKey(scope, n.id), n.offset, m.lifetime)
			continue
		}
		key := resourceKey(scope, n.key)
		pipeline.Do(ctx, "zadd", key, n.offset, n.newest.UTC().Format(schema.TimeLayout)+"@"+strconv.FormatInt(n.offset, 10))
		pipeline.PExpire(ctx, key, m.lifetime)
	}
	_, err := pipeline.Exec(ctx)
	return err
}
