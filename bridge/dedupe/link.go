package dedupe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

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
	client   atomic.Pointer[redis.UniversalClient]
	timeout  time.Duration
	observer bridge.Observer
	queue    groupcommit.Queue[command]
	deferred *deferred
	outage   atomic.Pointer[outage]
}

// command is a Redis command on one key, in one allocation.
type command struct {
	redis.StringCmd
	args [6]any
	key  string
	// queued is set where somebody waits for the reply.
	queued time.Time
}

func newCommand(key string, args ...any) *command {
	c := &command{key: key}
	c.StringCmd = *redis.NewStringCmd(context.Background(), append(c.args[:0], args...)...)
	return c
}

type outage struct {
	err error
	// key is one that failed. In a Cluster, its shard is the one to probe.
	key string
}

func newLink(server Redis, observer bridge.Observer) (*link, error) {
	l := &link{timeout: server.Timeout, observer: observer}
	l.queue = groupcommit.Queue[command]{Flush: l.flush, MaxWeight: 1024, MaxBatches: 64}
	// An empty item makes a round trip. If the queue is full, one is coming anyway.
	l.deferred = newDeferred(func() { _, _ = l.queue.Add(nil, 0) })
	return l, l.Reconnect(server)
}

// Reconnect sends later commands with new settings, such as a new password.
func (l *link) Reconnect(server Redis) error {
	client, err := server.Client()
	if err != nil {
		return err
	}
	if old := l.client.Swap(&client); old != nil {
		time.AfterFunc(2*l.timeout, func() { _ = (*old).Close() })
	}
	return nil
}

// Client returns the client in use, for others who share the server.
func (l *link) Client() redis.UniversalClient { return *l.client.Load() }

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
		ctx, cancel := context.WithDeadline(context.Background(), began.Add(l.timeout))
		defer cancel()
		l.exchange(ctx, commands, len(commands))
	}
}

func (l *link) exchange(ctx context.Context, commands []*command, items int) {
	client := *l.client.Load()
	pipeline, all := client.Pipeline(), make([]redis.Cmder, len(commands))
	for i, c := range commands {
		all[i] = &c.StringCmd
	}
	_ = pipeline.BatchProcess(ctx, all...) // It only queues.
	_, err := pipeline.Exec(ctx)

	var down *outage
	for _, c := range commands {
		if c.Err() == nil && c.Val() == "" && err != nil && !errors.Is(err, redis.Nil) {
			c.SetErr(err) // It was never answered, which must not read as success.
		}
		if c.Err() != nil && !errors.Is(c.Err(), redis.Nil) && down == nil {
			down = &outage{fmt.Errorf("redis: %w", explain(client, c.Err())), c.key}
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
		attempt, cancel := context.WithTimeout(context.Background(), l.timeout)
		l.exchange(attempt, []*command{probe(key)}, 0)
		cancel()
	}
}

// Close waits for the deferred commands, and releases the connections.
func (l *link) Close() {
	l.deferred.wait()
	_ = l.Client().Close()
}
