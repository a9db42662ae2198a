package consumer_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestAfterARestartWithoutRedisALateEventIsInDoubt(t *testing.T) {
	g := newGroup(t, 1)
	g.Redis = nil
	g.publish("a2")
	stop := g.start(nil)
	g.take(1)
	require.NoError(t, stop())

	g.start(nil)
	g.publish("a1", "b2000")
	require.Equal(t, []string{"a1+unknown", "b2000"}, g.take(2))
}

func TestAfterPartitionsWereAddedNoLateEventComesUnmarked(t *testing.T) {
	g := newGroup(t, 2)
	publish := func(second int) {
		var names []string
		for resource := range 12 {
			names = append(names, fmt.Sprintf("%c%d", 'a'+resource, second))
		}
		g.publish(names...)
	}
	g.start(nil)
	publish(2)
	g.take(12)
	g.addPartitions(7)

	publish(1)
	late := strings.Join(g.take(12), " ")
	require.Equal(t, 12, strings.Count(late, "+"), late)
	require.Contains(t, late, "+unknown")
	publish(2000)
	require.NotContains(t, strings.Join(g.take(12), " "), "+")
}

func TestTheBridgeIsGivenTimeToLearnOfAddedPartitions(t *testing.T) {
	g := newGroup(t, 2)
	g.publish(numbered(0, 12)...)
	g.addPartitions(7)
	g.start(nil)
	g.take(12)
	g.publish("z1003") // A replica may yet put a later event in the old partition.
	require.Equal(t, []string{"z1003+unknown"}, g.take(1))
}

func (g *group) addPartitions(total int) {
	t := g.t
	added, err := kadm.NewClient(g.client()).UpdatePartitions(t.Context(), total, g.Topics[0])
	require.NoError(t, errors.Join(err, added.Error()))
	require.Eventually(t, func() bool {
		topics, err := kadm.NewClient(g.client()).ListTopics(t.Context(), g.Topics...)
		return err == nil && len(topics[g.Topics[0]].Partitions) == total
	}, patience, tick)
}

func TestADeadLetterThatComesBackAfterARestartIsStale(t *testing.T) {
	g := newGroup(t, 1)
	g.DeadLetterTopic, g.MaxAttempts, g.Concurrency = servers.Unique(), 1, 2
	servers.CreateTopic(t, g.kafka, g.DeadLetterTopic, 1)
	g.publish("stuck1", "a1", "a2")
	stop := g.start(func(ctx context.Context, e consumer.Event) error {
		switch e.ID {
		case "stuck1": // It holds the commit back.
			<-ctx.Done()
			return ctx.Err()
		case "a1":
			return errors.New("no")
		}
		return nil
	})
	require.Equal(t, []string{"a2"}, g.take(1))
	require.NoError(t, stop())
	g.start(nil)
	require.ElementsMatch(t, []string{"stuck1", "a1+stale", "a2+again"}, g.take(3))
}

func TestAMemberThatIsCutOffStopsBeforeItsSuccessorBegins(t *testing.T) {
	g := newGroup(t, 1)
	relay, err := servers.NewKafkaRelay(g.Brokers, 0)
	require.NoError(t, err)
	t.Cleanup(relay.Close)
	g.publish(numbered(0, 10)...)
	var working atomic.Int32
	g.Brokers = relay.Addresses
	g.start(func(ctx context.Context, _ consumer.Event) error {
		held, err := consumer.Hold(ctx)
		if err != nil {
			return err
		}
		working.Add(1)
		defer working.Add(-1)
		<-held.Done()
		return held.Err()
	})
	require.Eventually(t, func() bool { return working.Load() == 1 }, patience, tick)
	resume := relay.Stall()
	defer resume()

	g.Brokers = g.kafka.Brokers
	g.start(func(context.Context, consumer.Event) error {
		assert.Zero(t, working.Load(), "two members work on one partition")
		return nil
	})
	require.Equal(t, numbered(0, 10), g.take(10))
}

func TestAnOutageMakesNoDeadLetterButAPoisonEventDoes(t *testing.T) {
	g := newGroup(t, 1)
	g.DeadLetterTopic, g.MaxAttempts = servers.Unique(), 2
	servers.CreateTopic(t, g.kafka, g.DeadLetterTopic, 1)
	g.publish("poison1", "a1", "a2")
	var refusals atomic.Int32
	g.start(func(_ context.Context, e consumer.Event) error {
		if refusals.Load() < 10 || e.ID == "poison1" {
			return consumer.Unavailable(fmt.Errorf("502, for the %dth time", refusals.Add(1)))
		}
		return nil
	})
	require.Equal(t, []string{"a1", "a2"}, g.take(2))
	// Only the success of others shows whose fault it is.
	for i, began := 0, time.Now(); len(servers.Records(t, g.kafka, g.DeadLetterTopic)) == 0; i++ {
		require.Less(t, time.Since(began), patience)
		g.publish(numbered(i, i+1)...)
		g.take(1)
	}
	require.Eventually(t, func() bool { return g.lag() == 0 }, patience, tick)
	letters := servers.Records(t, g.kafka, g.DeadLetterTopic)
	require.Len(t, letters, 1)
	require.Equal(t, "poison", string(letters[0].Key))
}
