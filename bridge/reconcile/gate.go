package reconcile

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/bridge/redis"
)

// gate spaces out an endpoint's requests across processes: each holds a key in Redis
// for the time until the next may be sent. Without Redis, each process keeps the rate by itself.
type gate struct {
	redis *redis.Connection
	key   string
	gap   time.Duration
	own   *rate.Limiter
	// heldUntil is in Unix nanoseconds.
	heldUntil atomic.Int64
}

// NewGate returns an endpoint's. deployment tells it from those of others that share the Redis.
func NewGate(connection *redis.Connection, deployment string, endpoint *bridge.Endpoint) apiclient.Gate {
	perSecond := cmp.Or(endpoint.API.Options.Rate, api.DefaultRate)
	return &gate{
		redis: connection, key: "hb:api:" + deployment + endpoint.Source(),
		gap: time.Duration(float64(time.Second) / perSecond), own: rate.NewLimiter(rate.Limit(perSecond), 1),
	}
}

func (g *gate) Wait(ctx context.Context) error {
	if err := g.own.Wait(ctx); err != nil {
		return err
	}
	for pause.For(ctx, time.Until(time.Unix(0, g.heldUntil.Load()))) {
		if err := g.set(ctx, g.gap, "nx"); !errors.Is(err, goredis.Nil) {
			break
		}
		pause.For(ctx, max(min(g.gap/4, time.Second), time.Millisecond))
	}
	return ctx.Err()
}

func (g *gate) Hold(ctx context.Context, wait time.Duration) {
	if until := time.Now().Add(wait).UnixNano(); until > g.heldUntil.Load() {
		g.heldUntil.Store(until)
		_ = g.set(ctx, wait, "") // Another process then gets a 429 of its own.
	}
}

func (g *gate) set(ctx context.Context, ttl time.Duration, mode string) error {
	ctx, cancel := context.WithTimeout(ctx, g.redis.Timeout)
	defer cancel()
	return g.redis.Client().SetArgs(ctx, g.key, 1, goredis.SetArgs{Mode: mode, TTL: max(ttl, time.Millisecond)}).Err()
}
