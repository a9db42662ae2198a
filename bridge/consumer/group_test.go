package consumer_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/groups"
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
	log   servers.Log
	// padding is how many bytes to add to each event.
	padding int

	mu   sync.Mutex
	seen []string
}

func newGroup(t *testing.T, partitions int) *group {
	t.Parallel()
	bed, name := servers.Get(t), servers.Unique()
	servers.CreateTopic(t, bed.Connection(), name, partitions)
	return groupOn(t, bed.Connection(), name)
}

// groupOn returns a group that reads the topic of its own name.
func groupOn(t *testing.T, connection kafka.Connection, name string) *group {
	g := &group{t: t, kafka: connection, Config: configFor(t, name)}
	g.Brokers, g.Logger = connection.Brokers, slog.New(slog.NewTextHandler(&g.log, nil))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(g.log.String())
		}
	})
	return g
}

func (g *group) awaitLog(text string) {
	g.t.Helper()
	require.Eventually(g.t, func() bool { return strings.Contains(g.log.String(), text) }, patience, tick, text)
}

// numbered returns one event each of a range of resources.
func numbered(from, to int) (names []string) {
	for i := from; i < to; i++ {
		names = append(names, fmt.Sprintf("r%dx1", i))
	}
	return names
}

func configFor(t *testing.T, name string) consumer.Config {
	bed := servers.Get(t)
	return consumer.Config{
		Brokers: bed.Brokers, Group: name, Topics: []string{name}, Redis: bed.Redis(t), Remember: time.Hour,
		Window: 50 * time.Millisecond, Backoff: time.Millisecond, SessionTimeout: 4 * time.Second, Logger: slog.New(slog.DiscardHandler),
	}
}

// message takes an event named by resource and second, as a2; a? has no time, and ! is no envelope.
// Seconds up to 1,000 are long ago. Those beyond count from now, as if the event were yet to happen.
func (g *group) message(name string) kafkago.Message {
	var second int64
	subject := strings.TrimRight(name, "0123456789?")
	if name == "!" {
		return kafkago.Message{Key: []byte(subject), Value: []byte("foreign")}
	}
	e := schema.Event{
		ID: name, Source: "/a/b", Type: "test." + subject, Subject: subject, TimeSource: schema.TimeFromPayload,
		Data: []byte(`"` + strings.Repeat("x", g.padding) + `"`),
	}
	if _, err := fmt.Sscan(name[len(subject):], &second); err != nil {
		e.TimeSource, second = schema.TimeFromReceipt, 1e9
	}
	if e.Time = time.Unix(second, 0); second > 1000 {
		e.Time = time.Now().Add(time.Duration(second-1000) * time.Second)
	}
	return kafkago.Message{Key: []byte(subject), Value: e.AppendJSON(nil)}
}

func (g *group) publish(names ...string) {
	var messages []kafkago.Message
	for _, name := range names {
		messages = append(messages, g.message(name))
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
	lags, err := groups.Offsets{Reader: reader}.Lag(g.t.Context(), g.Topics, g.Group)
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
	admin := groups.Offsets{Reader: reader}
	require.Eventually(g.t, func() bool { // A member that was killed has yet to time out.
		reset, err := admin.PlanReset(g.t.Context(), g.Group, g.Topics, false, kafka.Earliest)
		return err == nil && admin.Execute(g.t.Context(), reset) == nil
	}, patience, 200*time.Millisecond)
}
