package consumer_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestEventsAreReorderedMarkedAndReplayed(t *testing.T) {
	g := newGroup(t, 1)
	g.publish("a3", "a1", "b1", "a2", "a1", "c?")
	stop := g.start(nil)
	require.Equal(t, []string{"a1", "a2", "a3", "b1", "c?+unknown"}, g.take(5))
	require.NoError(t, stop())
	require.Zero(t, g.lag())

	g.publish("a3", "a0", "a4") // After a restart: a copy, an event too late for the window, and news.
	stop = g.start(nil)
	require.Equal(t, []string{"a0+stale", "a4"}, g.take(2))
	require.NoError(t, stop())

	g.rewind()
	g.start(nil)
	require.Equal(t, []string{"a0+again", "a1+again", "a2+again", "a3+again", "b1+again", "c?+unknown+again", "a4+again"}, g.take(7))
}

func TestWithoutRedisTheProcessRemembers(t *testing.T) {
	g := newGroup(t, 1)
	g.Redis = nil
	g.start(nil)
	g.publish("a2")
	require.Equal(t, []string{"a2"}, g.take(1))
	g.publish("a2", "a1")
	require.Equal(t, []string{"a1+stale"}, g.take(1))
}

func TestNothingHeldOrUnfinishedIsCommitted(t *testing.T) {
	g := newGroup(t, 1)
	g.publish("b1", "a2", "a1", "b2")
	stop := g.start(func(ctx context.Context, e consumer.Event) error {
		if e.ID == "a2" {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	require.Equal(t, []string{"b1", "a1"}, g.take(2))
	require.NoError(t, stop())
	require.EqualValues(t, 3, g.lag())

	g.start(nil)
	require.Equal(t, []string{"a1+again", "a2", "b2"}, g.take(3))
}

func TestAFailingEventHoldsUpOnlyItsPartition(t *testing.T) {
	g := newGroup(t, 2)
	g.publish("a1", "a2", "d1")
	var failures atomic.Int64
	var repaired atomic.Bool
	g.start(func(_ context.Context, e consumer.Event) error {
		if e.ID == "a1" && !repaired.Load() {
			return fmt.Errorf("failure %d", failures.Add(1))
		}
		return nil
	})
	require.Eventually(t, func() bool { return failures.Load() > 9 }, patience, tick)
	require.Equal(t, []string{"d1"}, g.take(1))
	repaired.Store(true)
	require.Equal(t, []string{"a1", "a2"}, g.take(2))
}

func TestWhatKeepsFailingGoesToTheDeadLetterTopic(t *testing.T) {
	g := newGroup(t, 1)
	g.DeadLetterTopic, g.MaxAttempts = servers.Unique(), 3
	servers.CreateTopic(t, g.kafka, g.DeadLetterTopic, 1)
	g.publish("a1", "!", "a2")
	var attempts atomic.Int64
	g.start(func(_ context.Context, e consumer.Event) error {
		if e.ID == "a1" {
			return fmt.Errorf("failure %d", attempts.Add(1))
		}
		return nil
	})
	require.Equal(t, []string{"a2"}, g.take(1))
	g.catchUp()

	letters, originals := servers.Records(t, g.kafka, g.DeadLetterTopic), servers.Records(t, g.kafka, g.Topics[0])
	require.Len(t, letters, 2)
	require.Equal(t, [][]byte{originals[0].Value, originals[1].Value}, [][]byte{letters[0].Value, letters[1].Value})
	require.Contains(t, letters[0].Headers, kafkago.Header{Key: "hookbus-error", Value: []byte("failure 3")})
	require.Contains(t, letters[1].Headers, kafkago.Header{Key: "hookbus-offset", Value: []byte("1")})
}

func TestAForeignRecordIsNeverSilentlySkipped(t *testing.T) {
	g := newGroup(t, 1)
	g.publish("a1", "!", "a2")
	err := consumer.Run(t.Context(), g.Config, func(context.Context, consumer.Event) error { return nil })
	record, ok := errors.AsType[*consumer.CorruptRecord](err)
	require.True(t, ok, err)
	require.Equal(t, []any{int64(1), "foreign"}, []any{record.Offset, string(record.Value)})
	require.EqualValues(t, 2, g.lag())

	var told atomic.Int64
	g.OnCorrupt = func(context.Context, *consumer.CorruptRecord) error { told.Add(1); return nil }
	g.start(nil)
	require.Equal(t, []string{"a2"}, g.take(1))
	require.EqualValues(t, 1, told.Load())
}

func TestAGroupWaitsForItsTopic(t *testing.T) {
	t.Parallel()
	g := groupOn(t, servers.Get(t).Connection(), servers.Unique())
	g.start(nil)
	g.awaitLog("waiting for the topics")
	servers.CreateTopic(t, g.kafka, g.Topics[0], 1)
	g.publish("a1")
	require.Equal(t, []string{"a1"}, g.take(1))
}

func TestOtherTypesAreSkipped(t *testing.T) {
	g := newGroup(t, 1)
	g.Types, g.Monitor = []string{"TEST.b*"}, new(consumer.Monitor)
	g.publish("a1", "b1", "c1")
	g.start(nil)
	g.catchUp()
	require.Equal(t, []string{"b1"}, g.take(1))
	require.Equal(t, []int64{1, 2}, []int64{g.Monitor.Status().Handled, g.Monitor.Status().Skipped})
}

func TestResourcesRunSideBySideAndOnlyFinishedWorkIsCommitted(t *testing.T) {
	g := newGroup(t, 1)
	g.Concurrency, g.Monitor = 3, new(consumer.Monitor)
	g.publish("b1", "a1", "c1", "a2", "b2", "c2")
	var together sync.WaitGroup
	together.Add(3)
	var repaired atomic.Bool
	g.start(func(_ context.Context, e consumer.Event) error {
		if e.ID == "a1" && !repaired.Load() {
			return errors.New("not yet")
		}
		if slices.Contains([]string{"b2", "c2"}, e.ID) {
			together.Done()
			together.Wait()
		}
		return nil
	})
	together.Done()
	require.ElementsMatch(t, []string{"b1", "b2", "c1", "c2"}, g.take(4))
	require.Eventually(t, func() bool { return g.lag() == 5 }, patience, 100*time.Millisecond)
	require.Eventually(t, func() bool {
		s := g.Monitor.Status()
		return s.Ready && s.Failures > 0 && s.Handled == 4 && s.Partitions[0].Stalled > 0
	}, patience, tick)
	status := g.Monitor.Status()
	require.Equal(t, []any{int64(1), int64(5), 1}, []any{status.Partitions[0].Offset, status.Lag, status.Partitions[0].Retrying})
	require.EqualError(t, status.LastError, "handling event a1: not yet")

	repaired.Store(true)
	require.Equal(t, []string{"a1", "a2"}, g.take(2))
	g.catchUp()
	require.Equal(t, []consumer.PartitionStatus{{Topic: g.Topics[0], Offset: 6}}, g.Monitor.Status().Partitions)
}

func TestAHandlerChoosesItsRetryDelay(t *testing.T) {
	g := newGroup(t, 1)
	g.publish("a1")
	var attempts []time.Time
	g.start(func(context.Context, consumer.Event) error {
		if attempts = append(attempts, time.Now()); len(attempts) == 1 {
			return fmt.Errorf("wrapped: %w", consumer.RetryAfter(errors.New("busy"), 500*time.Millisecond))
		}
		return nil
	})
	g.take(1)
	require.GreaterOrEqual(t, attempts[1].Sub(attempts[0]), 500*time.Millisecond)
}

func TestABacklogBehindAStuckEventHoldsUpNoOtherPartition(t *testing.T) {
	g := newGroup(t, 2)
	g.padding = 400 << 10
	var backlog []string
	for second := range 70 { // More than a partition holds in memory.
		backlog = append(backlog, fmt.Sprint("a", second+1))
	}
	for pair := range slices.Chunk(backlog, 2) {
		g.publish(pair...)
	}
	g.Window, g.Monitor = -1, new(consumer.Monitor)
	unstick := make(chan struct{})
	g.start(func(ctx context.Context, e consumer.Event) error {
		if e.ID == "a1" {
			select {
			case <-unstick:
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	})
	for second := range 5 {
		g.publish(fmt.Sprint("d", second+1))
		g.take(1)
	}
	close(unstick)
	require.Equal(t, backlog, g.take(len(backlog)))
}

func TestABadConfigIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*consumer.Config){
		"set Brokers, Group and Topics": func(c *consumer.Config) { c.Group = "" },
		"may be negative":               func(c *consumer.Config) { c.Concurrency = -1 },
		"a name in Topics is empty":     func(c *consumer.Config) { c.Topics = []string{"a", ""} },
		"must not be among Topics":      func(c *consumer.Config) { c.DeadLetterTopic = c.Topics[0] },
		`in Types, write "yuno.["`:      func(c *consumer.Config) { c.Types = []string{"yuno.["} },
	} {
		config := configFor(t, "a")
		spoil(&config)
		require.ErrorContains(t, consumer.Run(t.Context(), config, func(context.Context, consumer.Event) error { return nil }), want)
	}
}

func TestLargeEventsThatFailTogetherAllBecomeDeadLetters(t *testing.T) {
	g := newGroup(t, 1)
	g.DeadLetterTopic, g.MaxAttempts, g.Concurrency, g.padding = servers.Unique(), 1, 4, 600<<10
	servers.CreateTopic(t, g.kafka, g.DeadLetterTopic, 1)
	g.publish(numbered(0, 4)...)
	var together sync.WaitGroup
	together.Add(4)
	g.start(func(context.Context, consumer.Event) error {
		together.Done()
		together.Wait()
		return errors.New("no")
	})
	g.catchUp()
	require.Len(t, servers.Records(t, g.kafka, g.DeadLetterTopic), 4)
}
