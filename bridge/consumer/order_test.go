package consumer

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/test/property"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

// Keys already in Redis have these names and values. The scope was computed in Python.
func TestStoredMemoryNeverChanges(t *testing.T) {
	require.Equal(t, "7Dhx-TLIqGa_GOFs", scopeOf("cluster", "ledger", kafka.TopicPartition{Topic: "payments", Partition: 2}))

	client, scope, at := servers.Get(t).Redis(t), servers.Unique(), time.Date(2026, 3, 1, 10, 0, 0, 5, time.UTC)
	require.NoError(t, redisMemory{client, time.Minute}.remember(t.Context(), scope, []note{{id: "e", offset: 7}, {key: "p", offset: 7, newest: at}}))
	require.Equal(t, "7", client.Get(t.Context(), "hbc:{"+scope+"}:i:e").Val())
	require.Equal(t, 7.0, client.ZScore(t.Context(), "hbc:{"+scope+"}:r:p", "2026-03-01T10:00:00.000000005Z@7").Val())
	require.Positive(t, client.TTL(t.Context(), "hbc:{"+scope+"}:r:p").Val())
}

// pass reads a log from an offset, fetching and releasing in any rhythm, and
// checks at each step that nothing unfinished could be committed.
func pass(t *rapid.T, m memory, scope string, log []schema.Event, from int) (handled []Event) {
	p := &partition{scope: scope, window: newWindow(time.Hour), member: &member{
		memory: m, Config: Config{Logger: slog.Default()},
		handler: func(_ context.Context, e Event) error { handled = append(handled, e); return nil },
	}}
	p.checkpoint = newCheckpoint(p, nil)
	for next := from; next < len(log) || len(p.window.queue) > 0; {
		if next == len(log) || len(p.window.queue) > 0 && rapid.Bool().Draw(t, "release") {
			require.NoError(t, p.handleFirst(t.Context()))
		} else {
			var items []*item
			for end := min(len(log), next+rapid.IntRange(1, 4).Draw(t, "fetched")); next < end; next++ {
				items = append(items, &item{Record: read.Record{Offset: int64(next)}, event: log[next]})
			}
			require.NoError(t, p.admit(t.Context(), items))
		}
		for _, held := range p.window.queue {
			require.True(t, held.released || held.Offset >= p.checkpoint.finished)
		}
	}
	finished, err := p.checkpoint.save(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, len(log), finished)
	require.Empty(t, p.window.resources)
	require.Empty(t, p.window.ids)
	return handled
}

func TestMarksHoldInAnyOrderAndAfterAnyReset(t *testing.T) {
	for name, m := range map[string]memory{"in process": newLocalMemory(), "Redis": redisMemory{servers.Get(t).Redis(t), time.Minute}} {
		t.Run(name, func(t *testing.T) {
			property.Check(t, func(t *rapid.T) {
				log, firstAt := make([]schema.Event, rapid.IntRange(1, 16).Draw(t, "records")), map[string]int{}
				for i := range log {
					resource, second := rapid.IntRange(0, 1).Draw(t, "resource"), rapid.Int64Range(1, 8).Draw(t, "time")
					log[i] = schema.Event{ID: fmt.Sprint(resource, second), Subject: fmt.Sprint(resource), Time: time.Unix(second, 0), TimeSource: schema.TimeFromPayload}
					if second%4 == 0 {
						log[i].TimeSource = schema.TimeFromReceipt
					}
					if _, seen := firstAt[log[i].ID]; !seen {
						firstAt[log[i].ID] = i
					}
				}
				scope := servers.Unique()
				for round, from := range []int{0, rapid.IntRange(0, len(log)-1).Draw(t, "reset"), 0} {
					var want, got []int
					for _, offset := range firstAt {
						if offset >= from {
							want = append(want, offset)
						}
					}
					before := slices.Clone(log[:from])
					for _, e := range pass(t, m, scope, log, from) {
						superseded := slices.ContainsFunc(before, func(other schema.Event) bool { return other.Subject == e.Subject && e.Before(&other) })
						require.Equal(t, []bool{superseded, round > 0, !e.Ordered()}, []bool{e.Stale, e.Redelivered, e.UnknownOrder}, "round %d, offset %d", round, e.Offset)
						before, got = append(before, e.Event), append(got, int(e.Offset))
					}
					require.ElementsMatch(t, want, got, "each event comes once, at its first offset")
				}
			})
		})
	}
}
