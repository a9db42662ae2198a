// Package dedupe remembers published events in Redis. A key holds either the
// token of the delivery that is publishing the event, for a short lease, or the
// mark that Kafka has it, for the dedupe window.
package dedupe

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/redis"

	goredis "github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/pause"
)

// done is what a confirmed key holds. Redis stores a small integer for free.
const done = "1"

// releaseScript deletes a claim only for its holder: after the lease, the key
// may be another's claim, or done.
const releaseScript = `if redis.call("GET", KEYS[1]) == ARGV[1] then return redis.call("DEL", KEYS[1]) end return 0`

// Options says how long and under which name events are remembered.
type Options struct {
	// Window must outlast the providers' retries. Each event costs memory for so long.
	Window time.Duration `mapstructure:"window"`
	// Lease must outlast a publish. After a crash, a retry waits out what is left of it.
	Lease time.Duration `mapstructure:"lease"`
	// Namespace separates deployments. Changing it forgets every event.
	Namespace string `mapstructure:"namespace"`
}

// Store implements bridge.Deduper.
type Store struct {
	*link
	options Options
	replica string
	claims  atomic.Uint64
	firsts  firstTopics
}

// New returns a store. Run must be running for it to recover from an outage.
func New(server *redis.Connection, options Options, observer bridge.Observer) *Store {
	return &Store{link: newLink(server, observer), options: options, replica: rand.Text()[:13] + ":"}
}

// KeyName returns the Redis key of an event. Keys outlive releases, so it can
// never change. laterTopics has the ids of those of the event's topics that are
// not the first of their names; see firstTopics.
func KeyName(namespace string, key bridge.Key, laterTopics ...string) string {
	scope := make([]byte, 0, 256)
	for _, part := range [...]string{namespace, key.Cluster, key.ID} {
		scope = append(append(scope, part...), 0)
	}
	for _, route := range key.Routes {
		scope = append(append(scope, route.Topic...), 0)
	}
	for _, id := range laterTopics {
		scope = append(append(scope, 0), id...) // No topic's name is empty, so this cannot be read as one.
	}
	sum := sha256.Sum256(scope)
	return string(base64.RawURLEncoding.AppendEncode(append(scope[:0], "hb:"...), sum[:16]))
}

// Claim implements bridge.Deduper.
func (s *Store) Claim(ctx context.Context, key bridge.Key) (bridge.Claim, error) {
	name, err := s.keyName(ctx, key)
	if err != nil {
		return nil, err
	}
	c := &claim{store: s, key: name, token: s.replica + strconv.FormatUint(s.claims.Add(1), 36)}
	c.window = max(s.options.Window, key.Window)
	if !key.Expires.IsZero() {
		c.window = min(c.window, max(time.Until(key.Expires), time.Millisecond))
	}
	for wait := (pause.Backoff{Next: time.Millisecond, Max: 100 * time.Millisecond}); ; {
		switch holder, err := c.try(ctx); {
		case ctx.Err() != nil:
			c.Release() // The last try may have won.
			return nil, bridge.ErrContested
		case err != nil || holder == c.token:
			return c, err
		case holder == done:
			return nil, bridge.ErrDuplicate
		}
		if !wait.Wait(ctx) {
			return nil, bridge.ErrContested
		}
	}
}

type claim struct {
	store      *Store
	key, token string
	window     time.Duration
}

// try returns who holds the key afterwards, or "" if it has just been freed.
// The holder can be this claim even when SET fails, as the client repeats a
// command whose reply was lost.
func (c *claim) try(ctx context.Context) (holder string, err error) {
	_, err = c.store.do(ctx, c.key, "set", c.key, c.token, "nx", "px", c.store.options.Lease.Milliseconds())
	if !errors.Is(err, goredis.Nil) {
		return c.token, err
	}
	holder, err = c.store.do(ctx, c.key, "get", c.key)
	if errors.Is(err, goredis.Nil) {
		return "", nil
	}
	return holder, err
}

// Confirm overwrites any holder, since Kafka has the event whoever holds the key.
func (c *claim) Confirm() {
	c.store.later(c.key, "set", c.key, done, "px", c.window.Milliseconds())
}

func (c *claim) Release() { c.store.later(c.key, "eval", releaseScript, 1, c.key, c.token) }
