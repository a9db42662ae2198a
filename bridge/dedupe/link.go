package dedupe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/redis"

	goredis "github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/groupcommit"
	"github.com/hookbus/hookbus/bridge/internal/pause"
)

const (
	probeWhenDown = 250 * time.Millisecond
	probeWhenUp   = 5 * time.Second
)

// link sends commands to Redis by group commit. After a failure it refuses
// them at once, until a probe succeeds, so that no delivery waits on a server
// that is known to be down.
type link struct {
	server   *redis.Connection
	observer bridge.Observer
	queue    groupcommit.Queue[command]
	deferred *deferred
	outage   atomic.Pointer[outage]
}

// command is a Redis command on one key, in one allocation.
type command struct {
	goredis.StringCmd
	args [6]any
	key  string
	// queued is set where somebody waits for the reply.
	queued time.Time
}

func newCommand(key string, args ...any) *command {
	c := &command{key: key}
	c.StringCmd = *goredis.NewStringCmd(context.Background(), append(c.args[:0], args...)...)
	return c
}

type outage struct {
	err error
	// key is one that failed. In a Cluster, its shard is the one to probe.
	key string
}

func newLink(server *redis.Connection, observer bridge.Observer) *link {
	l := &link{server: server, observer: observer}
	l.queue = groupcommit.Queue[command]{Flush: l.flush, MaxWeight: 1024, MaxBatches: 64}
	// An empty item makes a round trip. If the queue is full, one is coming anyway.
	l.deferred = newDeferred(func() { _, _ = l.queue.Add(nil, 0) })
	return l
}

// do runs a command on one key. It is sent even if ctx ends first.
func (l *link) do(ctx context.Context, key string, args ...any) (string, error) {
	if down := l.outage.Load(); down != nil {
		return "", down.err
	}
	c := newCommand(key, args...)
	c.queued = time.Now()
	ticket, err := l.queue.Add(c, 1)
	if err == nil {
		err = ticket.Wait(ctx)
	}
	if err != nil {
		return "", err
	}
	return c.Result()
}

// later runs a command with the next round trip, and does not wait for it. It is
// lost only if Redis is down.
func (l *link) later(key string, args ...any) { l.deferred.add(newCommand(key, args...)) }

func (l *link) flush(queued []*command) {
	queued = slices.DeleteFunc(queued, func(c *command) bool { return c == nil })
	// Time spent in the queue counts, so that no delivery waits out two timeouts.
	began := time.Now()
	if len(queued) > 0 {
		began = queued[0].queued
	}
	// The deferred go first, so that a retry's claim finds its event confirmed.
	commands := l.deferred.take()
	defer l.deferred.answered(len(commands))
	commands = append(commands, queued...)

	if down := l.outage.Load(); down != nil {
		for _, c := range commands {
			c.SetErr(down.err)
		}
	} else if len(commands) > 0 {
		ctx, cancel := context.WithDeadline(context.Background(), began.Add(l.server.Timeout))
		defer cancel()
		l.exchange(ctx, commands, len(commands))
	}
}

func (l *link) exchange(ctx context.Context, commands []*command, items int) {
	client := l.server.Client()
	pipeline, all := client.Pipeline(), make([]goredis.Cmder, len(commands))
	for i, c := range commands {
		all[i] = &c.StringCmd
	}
	_ = pipeline.BatchProcess(ctx, all...) // It only queues.
	_, err := pipeline.Exec(ctx)

	var down *outage
	for _, c := range commands {
		if c.Err() == nil && c.Val() == "" && err != nil && !errors.Is(err, goredis.Nil) {
			c.SetErr(err) // It was never answered, which must not read as success.
		}
		if c.Err() != nil && !errors.Is(c.Err(), goredis.Nil) && down == nil {
			down = &outage{fmt.Errorf("redis: %w", redis.Explain(client, c.Err())), c.key}
		}
	}
	l.outage.Store(down)
	if down != nil {
		l.observer.Exchanged(bridge.Redis, items, down.err)
	} else {
		l.observer.Exchanged(bridge.Redis, items, nil)
	}
}

// Run watches Redis until ctx ends.
func (l *link) Run(ctx context.Context) {
	var probed time.Time
	for ok := true; ok; ok = pause.For(ctx, probeWhenDown) {
		key := "hb"
		if down := l.outage.Load(); down != nil {
			key = down.key
		} else if time.Since(probed) < probeWhenUp {
			continue
		}
		probed = time.Now()
		attempt, cancel := context.WithTimeout(context.Background(), l.server.Timeout)
		l.exchange(attempt, []*command{newCommand(key, redis.Probe(key)...)}, 0)
		cancel()
	}
}

// Flush waits for the deferred commands. It must come before the connection is closed.
func (l *link) Flush() { l.deferred.wait() }
