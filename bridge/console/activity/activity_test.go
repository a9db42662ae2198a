package activity_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/console/activity"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestMain(m *testing.M) { servers.Main(m) }

type nobody struct{ bridge.Observer }

func (nobody) Ended(*bridge.Report) {}

func TestALastArrivalOutlivesItsReplicaButCountsAgeOut(t *testing.T) {
	board := activity.Board{Redis: servers.Get(t).Redis(t), Key: "hb:console:" + servers.Unique()}
	defer board.Redis.Del(t.Context(), board.Key)
	arrived, labels := time.Now().Truncate(time.Second).UTC(), activity.Labels{Endpoint: "e", Outcome: bridge.Published}
	old, heir := activity.NewCounter(nobody{}), activity.NewCounter(nobody{})
	old.Ended(&bridge.Report{
		Request: bridge.Request{Endpoint: &bridge.Endpoint{Name: "e"}, Received: arrived}, Authentic: true,
		Results: []bridge.Result{{Outcome: bridge.Published}, {Outcome: bridge.Published}},
	})
	require.NoError(t, board.Post(t.Context(), activity.Replica{ID: "old", Posted: arrived, Series: old.Snapshot(arrived)}))

	after := func(wait time.Duration) (entries int, total int64) {
		now := arrived.Add(wait)
		require.NoError(t, board.Tidy(t.Context(), now, heir))
		require.NoError(t, board.Post(t.Context(), activity.Replica{ID: "heir", Posted: now, Series: heir.Snapshot(now)}))
		replicas, err := board.Read(t.Context())
		require.NoError(t, err)
		series := activity.Sum(replicas)[labels]
		require.Equal(t, arrived, series.Last)
		_, total = series.PerMinute(now)
		return len(replicas), total
	}
	entries, total := after(30 * time.Minute)
	require.Equal(t, []any{2, int64(2)}, []any{entries, total})
	entries, total = after(2 * time.Hour)
	require.Equal(t, []any{1, int64(0)}, []any{entries, total})
	require.Empty(t, old.Snapshot(arrived.Add(2 * time.Hour))[0].Counts)
}
