package consumer_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

func TestMain(m *testing.M) { servers.Main(m) }

const patience, tick = time.Minute, 10 * time.Millisecond

type group struct {
	t *testing.T
	consumer.Config
	kafka kafka.Connection

	mu   sync.Mutex
	seen []string
}

func newGroup(t *testing.T, partitions int) *group {
	t.Parallel()
	bed, name := servers.Get(t), servers.Unique()
	servers.CreateTopic(t, bed.Connection(), name, partitions)
	return &group{t: t, kafka: bed.Connection(), Config: configFor(t, name)}
}

func configFor(t *testing.T, name string) consumer.Config {
	bed := servers.Get(t)
	return consumer.Config{
		Brokers: bed.Brokers, Group: name, Topics: []string{name}, Redis: bed.Redis(t), Remember: time.Hour,
		Window: 50 * time.Millisecond, Backoff: time.Millisecond, SessionTimeout: 4 * time.Second, Logger: slog.New(slog.DiscardHandler),
	}
}

// publish takes events named by resource and second, as a2; a? has no time, and ! is no envelope.
func (g *group) publish(names ...string) {
	var messages []kafkago.Message
	for _, name := range names {
		var second int64
		subject := strings.TrimRight(name, "0123456789?")
		e := schema.Event{ID: name, Source: "/a/b", Type: "t", Subject: subject, TimeSource: schema.TimeFromPayload, Data: []byte("{}")}
		if _, err := fmt.Sscan(name[len(subject):], &second); err != nil {
			e.TimeSource, second = schema.TimeFromReceipt, 1e9
		}
		e.Time = time.Unix(second, 0)
		messages = append(messages, kafkago.Message{Key: []byte(subject), Value: e.AppendJSON(nil)})
		if name == "!" {
			messages[len(messages)-1].Value = []byte("foreign")
		}
	}
	servers.Write(g.t, g.kafka, g.Topics[0], messages...)
}

func describe(e consumer.Event) string {
	text := e.ID
	for i, marked := range []bool{e.Stale, e.UnknownOrder, e.Redelivered} {
		if marked {
			text += []string{"+stale", "+unknown", "+again"}[i]
		}
	}
	return text
}

// start runs a member, whose handler notes each event that act lets pass.
func (g *group) start(act consumer.Handler) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	config, result := g.Config, make(chan error, 1)
	go func() {
		result <- consumer.Run(ctx, config, func(ctx context.Context, e consumer.Event) error {
			if act != nil {
				if err := act(ctx, e); err != nil {
					return err
				}
			}
			g.mu.Lock()
			defer g.mu.Unlock()
			g.seen = append(g.seen, describe(e))
			return nil
		})
	}()
	stop = sync.OnceValue(func() error { cancel(); return <-result })
	g.t.Cleanup(func() { require.NoError(g.t, stop()) })
	return stop
}

// take waits for at least n events, and returns those noted since the last call.
func (g *group) take(n int) (taken []string) {
	require.Eventually(g.t, func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		taken, g.seen = append(taken, g.seen...), nil
		return len(taken) >= n
	}, patience, tick)
	return taken
}

// lag is -1 until the group has committed.
func (g *group) lag() int64 {
	reader, _ := read.Open(g.kafka, "test")
	defer reader.Close()
	admin := admin.Groups{Reader: reader}
	lags, err := admin.Lag(g.t.Context(), g.Topics, g.Group)
	if err != nil || len(lags) == 0 || !lags[0].Committed {
		return -1
	}
	return lags[0].Lag
}

func (g *group) catchUp() {
	require.Eventually(g.t, func() bool { return g.lag() == 0 }, patience, 100*time.Millisecond)
}

func (g *group) rewind() {
	reader, _ := read.Open(g.kafka, "test")
	defer reader.Close()
	admin := admin.Groups{Reader: reader}
	require.Eventually(g.t, func() bool { // A member that was killed has yet to time out.
		reset, err := admin.PlanReset(g.t.Context(), g.Group, g.Topics, false, kafka.Earliest)
		return err == nil && admin.Execute(g.t.Context(), reset) == nil
	}, patience, 200*time.Millisecond)
}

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
	var mended atomic.Bool
	g.start(func(_ context.Context, e consumer.Event) error {
		if e.ID == "a1" && !mended.Load() {
			return fmt.Errorf("failure %d", failures.Add(1))
		}
		return nil
	})
	require.Eventually(t, func() bool { return failures.Load() > 9 }, patience, tick)
	require.Equal(t, []string{"d1"}, g.take(1))
	mended.Store(true)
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
	g := &group{t: t, kafka: servers.Get(t).Connection(), Config: configFor(t, servers.Unique())}
	log := new(servers.Log)
	g.Logger = slog.New(slog.NewTextHandler(log, nil))
	g.start(nil)
	require.Eventually(t, func() bool { return strings.Contains(log.String(), "waiting for the topics") }, patience, tick)
	servers.CreateTopic(t, g.kafka, g.Topics[0], 1)
	g.publish("a1")
	require.Equal(t, []string{"a1"}, g.take(1))
}

// Run again with MEMBER_OF set, this test is a member in a process that can be killed.
func TestCrashesRebalancesAndReplayTogether(t *testing.T) {
	slowly := func(context.Context, consumer.Event) error { time.Sleep(5 * time.Millisecond); return nil }
	if name := os.Getenv("MEMBER_OF"); name != "" {
		t.Fatal(consumer.Run(t.Context(), configFor(t, name), func(ctx context.Context, e consumer.Event) error {
			fmt.Println("handled", describe(e))
			return slowly(ctx, e)
		}))
	}
	g, bed := newGroup(t, 4), servers.Get(t)
	var all []string
	batch := func(seconds ...int) {
		var names []string
		for _, second := range seconds {
			for resource := range 26 {
				names = append(names, fmt.Sprintf("%c%d", 'a'+resource, second))
			}
		}
		g.publish(names...)
		all = slices.Compact(slices.Sorted(slices.Values(append(all, names...))))
	}
	env := []string{"MEMBER_OF=" + g.Group, "HOOKBUS_TEST_BED=environment", "HOOKBUS_TEST_KAFKA=" + strings.Join(bed.Brokers, ","), "HOOKBUS_TEST_REDIS=" + bed.RedisURL}
	child := servers.StartProcess(t, env, os.Args[0], "-test.run", "^"+t.Name()+"$")
	childSaw := func() []string { return strings.Fields(strings.ReplaceAll(child.Output(), "handled", "")) }

	batch(12, 11, 13, 11)
	require.Eventually(t, func() bool { return strings.Count(child.Output(), "handled") > 30 }, patience, tick)
	stopFirst := g.start(slowly) // A rebalance, in the middle of the work.
	batch(15, 14, 13, 16, 17, 18)
	require.Eventually(t, func() bool { return strings.Contains(child.Output(), "15") }, patience, tick)
	child.Stop(os.Kill)
	stopSecond := g.start(slowly)
	g.catchUp()
	batch(10, 18) // Too late for any window, and a copy.
	g.catchUp()
	require.NoError(t, errors.Join(stopFirst(), stopSecond()))

	live := append(childSaw(), g.take(1)...)
	for _, name := range all {
		if strings.HasSuffix(name, "10") {
			name += "+stale"
		}
		require.Contains(t, live, name)
	}

	g.rewind()
	g.start(nil)
	g.start(nil)
	g.catchUp()
	replayed := map[string]bool{}
	for _, event := range g.take(len(all)) {
		require.True(t, strings.HasSuffix(event, "+again"), event)
		replayed[event[:3]] = true
	}
	require.Equal(t, all, slices.Sorted(maps.Keys(replayed)))
}
