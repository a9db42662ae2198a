package console

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/cached"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/console/activity"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/groups"
	"github.com/hookbus/hookbus/bridge/provider"
)

func TestAnEndpointsStateFollowsWhatHappenedLast(t *testing.T) {
	type minutesAgo = map[bridge.Outcome]int
	now, configured := time.Now(), bridge.Endpoints{"e": {Name: "e", Provider: &provider.Provider{Name: "p"}}}
	for _, c := range []struct {
		last minutesAgo
		want string
	}{
		{nil, stateQuiet},
		{minutesAgo{bridge.Published: 30}, stateReceiving},
		{minutesAgo{bridge.Published: 90, bridge.Rejected: 70}, stateQuiet},
		{minutesAgo{bridge.Published: 50, bridge.Rejected: 40}, stateRejecting},
		{minutesAgo{bridge.Published: 1, bridge.Rejected: 2}, stateTroubled},
		{minutesAgo{bridge.Duplicate: 1, bridge.Rejected: 10}, stateReceiving},
		{minutesAgo{bridge.Published: 30, bridge.Quarantined: 20}, stateTroubled},
		{minutesAgo{bridge.Published: 3, bridge.Unavailable: 2, bridge.Rejected: 1}, stateFailing},
	} {
		counted := map[activity.Labels]*activity.Series{}
		for outcome, minutes := range c.last {
			labels, at := activity.Labels{Endpoint: "e", Outcome: outcome}, now.Add(-time.Duration(minutes)*time.Minute)
			counted[labels] = &activity.Series{Labels: labels, Last: at, Counts: map[int64]int64{at.Unix() / 60: 1}}
		}
		endpoints, _ := describeEndpoints(configured, counted, nil, now)
		require.Equal(t, c.want, endpoints[0].State, c.last)
	}
}

func TestOneStuckPartitionShowsWhileTheOthersMove(t *testing.T) {
	began := time.Now()
	var g group
	look := func(minute int, committed ...int64) time.Time {
		var lag groups.Lag
		for i, offset := range committed {
			lag.Partitions = append(lag.Partitions, groups.Position{TopicPartition: kafka.TopicPartition{Partition: i}, Committed: offset, End: 10})
		}
		g = g.next(lag, began.Add(time.Duration(minute)*time.Minute))
		return g.StillSince
	}
	look(0, 1, 5)
	require.Equal(t, began, look(1, 2, 5))
	require.Equal(t, began.Add(2*time.Minute), look(2, 3, 6))
	require.Zero(t, look(3, 10, groups.NoOffset))
}

func TestAFigureIsLoadedOnceForAllAndNeverShownWhenOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var loads atomic.Int32
		takes := time.Millisecond
		figure := cached.Value[int32]{Lifetime: time.Second, Load: func(ctx context.Context, _ int32) (int32, error) {
			select {
			case <-time.After(takes):
				return loads.Add(1), nil
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		}}
		show := func() []any {
			ctx, cancel := context.WithTimeout(t.Context(), statusWait)
			defer cancel()
			value, reason := presentable(ctx, &figure)
			return []any{int(value), reason}
		}
		var watchers sync.WaitGroup
		for range 50 {
			watchers.Go(func() { assert.Equal(t, []any{1, ""}, show()) })
		}
		watchers.Wait()

		takes = time.Hour
		time.Sleep(time.Minute)
		require.Equal(t, []any{0, "no answer yet"}, show())
		time.Sleep(cached.LoadTimeout - statusWait/2)
		require.Equal(t, []any{0, "no answer came in time"}, show())
	})
}
