package sequence

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/test/property"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

func TestMain(m *testing.M) { servers.Main(m) }

func newPartition() Partition {
	return Partition{"cluster", servers.Unique(), kafka.TopicPartition{Topic: "payments"}, kafka.TopicID{0xaa}}
}

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// event has no payload time at second 0.
func event(id, subject string, second, stage int, status string) schema.Event {
	e := schema.Event{ID: id, Provider: "yuno", Scope: "yuno", Family: "payment", Subject: subject, RecordedTime: noon.Add(time.Hour), Stage: int32(stage), Status: status, Time: noon.Add(time.Duration(second) * time.Second)}
	if second != 0 {
		e.TimeSource = schema.TimeFromPayload
	}
	return e
}

// published is before any event happened, so that a memory that begins anywhere has all that matters.
var published = noon.AddDate(-1, 0, 0)

func itemAt(offset int, e schema.Event) *Item {
	return &Item{Record: read.Record{Offset: int64(offset), Published: published}, Event: e}
}

// handleOne passes one event through a new queue, as after a restart.
func handleOne(t *testing.T, m Memory, partition Partition, offset int, e schema.Event) *Item {
	return handle(t, m, partition, itemAt(offset, e))
}

func handle(t *testing.T, m Memory, partition Partition, it *Item) *Item {
	q := New(m, partition, 0)
	require.NoError(t, q.Add(t.Context(), []*Item{it}))
	require.Same(t, it, q.Next(t.Context()))
	q.Done(it, !it.Skip)
	_, err := q.Save(t.Context())
	require.NoError(t, err)
	return it
}

func TestAReparsedCopyOverrulesTheWrongTimesInTheMemory(t *testing.T) {
	m, partition := InRedis(servers.Get(t).Redis(t), time.Minute), newPartition()
	handleOne(t, m, partition, 0, event("pending", "p", 900, 0, "PENDING"))
	handleOne(t, m, partition, 1, event("paid", "p", 800, 0, "PAID"))
	offset := 1
	next := func(e schema.Event, redelivery *headers.Redelivery) Marks {
		offset++
		it := itemAt(offset, e)
		if it.Published, it.Redelivery = noon.Add(10*time.Second), redelivery; redelivery != nil {
			it.Event.Reparsed = it.Published
		}
		return handle(t, m, partition, it).Marks
	}
	require.Equal(t, Marks{Stale: true, Redelivered: true}, next(event("pending", "p", 1, 0, "PENDING"), &headers.Redelivery{Stale: true}))
	require.Equal(t, Marks{UnknownOrder: true, Redelivered: true}, next(event("paid", "p", 5, 0, "PAID"), new(headers.Redelivery)))
	require.Equal(t, Marks{Stale: true}, next(event("late", "p", 3, 0, "AUTHORIZED"), nil))
	require.Equal(t, Marks{}, next(event("new", "p", 20, 0, "REFUNDED"), nil))
}

func TestAMemberThatWakesAfterItsLeaseCostsItsSuccessorNoMemory(t *testing.T) {
	for _, fenced := range []bool{true, false} {
		m, partition := InRedis(servers.Get(t).Redis(t), time.Minute), newPartition()
		pass := func(q *Queue, offset int) *Item {
			it := itemAt(offset, event(fmt.Sprint("e", offset), "p", 1+offset, 0, "PENDING"))
			it.Published = noon.Add(time.Hour)
			require.NoError(t, q.Add(t.Context(), []*Item{it}))
			q.Done(q.Next(t.Context()), true)
			return it
		}
		frozen, successor := New(m, partition, 0), New(m, partition, 0)
		pass(frozen, 0)
		pass(successor, 0)
		pass(successor, 1)

		frozen.Lapsed = func() bool { return fenced }
		_, err := frozen.Save(t.Context())
		require.Equal(t, fenced, err != nil)
		require.Equal(t, !fenced, pass(successor, 2).UnknownOrder)
	}
}

// Keys already in Redis have these names and values. They were computed in Python.
func TestStoredMemoryNeverChanges(t *testing.T) {
	partition := Partition{"cluster", "ledger", kafka.TopicPartition{Topic: "payments", Partition: 2}, kafka.TopicID{}}
	require.Equal(t, "7Dhx-TLIqGa_GOFs", partition.name())
	partition.TopicID = kafka.TopicID{0xaa}
	require.Equal(t, "ziYlksMKXJk_WNnl", partition.name())

	client, partition := servers.Get(t).Redis(t), newPartition()
	handleOne(t, InRedis(client, time.Minute), partition, 7, event("e", "p", 1, 2, "SUCCEEDED"))
	handleOne(t, InRedis(client, time.Minute), partition, 8, event("f", "p", 0, 1, ""))
	partition.TopicID = kafka.TopicID{}
	prefix := "hbc:{" + partition.name() + "}:"
	require.Equal(t, "7", client.Get(t.Context(), prefix+"i:e").Val())
	require.Equal(t, "aa000000000000000000000000000000", client.Get(t.Context(), prefix+"t").Val())
	require.Equal(t, []redis.Z{
		{Score: 7, Member: "7@tb7yo1,0,2,1ujtufu,SUCCEEDED"},
		{Score: 8, Member: "8@tb7yo1,0,2,1ujtufu,SUCCEEDED@-sjlxhc0,0,1,wywpnk,"},
	}, client.ZRangeWithScores(t.Context(), prefix+"s:sliepX1nAHuyEdwV", 0, -1).Val())
	for _, key := range []string{"i:e", "t", "c", "s:sliepX1nAHuyEdwV"} {
		require.Positive(t, client.TTL(t.Context(), prefix+key).Val())
	}
}

func TestMemoryOfEarlierVersionsStillCountsUntilTheTopicIsReplaced(t *testing.T) {
	client, partition := servers.Get(t).Redis(t), newPartition()
	m, unnamed := InRedis(client, time.Minute), partition
	unnamed.TopicID = kafka.TopicID{}
	prefix := prefixOf(unnamed)
	require.NoError(t, client.Set(t.Context(), prefix+"i:old", 7, time.Minute).Err())
	for key, member := range map[string]string{
		"v1": "2026-03-01T12:00:05.000000000Z@7", "future": "2099-01-01T00:00:00.000000000Z@6",
		"v2": "2026-03-01T12:00:09Z@7@2,refund,DONE@2,payment,SUCCEEDED,2026-03-01T12:00:05Z",
	} {
		require.NoError(t, client.ZAdd(t.Context(), prefix+"r:"+key, redis.Z{Score: 7, Member: member}).Err())
		require.NoError(t, client.Expire(t.Context(), prefix+"r:"+key, time.Minute).Err())
	}
	offset := 7
	next := func(e schema.Event) *Item { // The upgrade was at second 30.
		offset++
		it := itemAt(offset, e)
		it.Published = noon.Add(30*time.Second - PublishSkew)
		return handle(t, m, partition, it)
	}

	require.True(t, next(event("old", "v1", 5, 2, "SUCCEEDED")).Skip)
	for _, subject := range []string{"v1", "v2"} {
		require.Equal(t, Marks{Stale: true}, next(event("late"+subject, subject, 4, 1, "PENDING")).Marks)
		require.Equal(t, Marks{UnknownOrder: true}, next(event("later"+subject, subject, 6, 2, "SUCCEEDED")).Marks, "those versions could lose a note unnoticed")
		require.Equal(t, Marks{}, next(event("new"+subject, subject, 31, 4, "REFUNDED")).Marks)
	}
	require.False(t, next(event("now", "future", 1, 2, "SUCCEEDED")).Stale)

	partition.TopicID = kafka.TopicID{0xbb}
	require.False(t, next(event("old", "v1", 5, 2, "SUCCEEDED")).Skip)
	require.True(t, next(event("old", "v1", 5, 2, "SUCCEEDED")).Skip)
}

// reward is an event with no time, received some hours after noon. Its id lasts for 25.
func reward(id string, stage int, hour time.Duration) schema.Event {
	e := event(id, "r", 0, stage, "")
	e.RecordedTime = noon.Add(hour * time.Hour)
	e.IDExpires = e.RecordedTime.Add(25 * time.Hour)
	return e
}

func TestABodyThatComesAgainAfterItsIdExpiredIsNoCopy(t *testing.T) {
	for name, m := range map[string]Memory{"in process": InProcess(), "Redis": InRedis(servers.Get(t).Redis(t), time.Minute)} {
		partition := newPartition()
		for _, replay := range []bool{false, true} {
			for offset, c := range []struct {
				schema.Event
				skip, unknown bool
			}{
				{Event: reward("pending", 1, 0)},
				{Event: reward("cancelled", 3, 5)},
				{Event: reward("pending", 1, 25), skip: true},
				{Event: reward("pending", 1, 26), unknown: true},
				{Event: reward("pending", 1, 27), skip: true},
				{Event: reward("pooled", 2, 30), unknown: true}, // By its stage alone, it would be stale.
				{Event: reward("pending", 1, 500), unknown: true},
			} {
				it := handleOne(t, m, partition, offset, c.Event)
				require.Equal(t, c.skip, it.Skip, "%s, offset %d", name, offset)
				if !c.skip {
					require.Equal(t, Marks{UnknownOrder: c.unknown, Redelivered: replay}, it.Marks, "%s, offset %d", name, offset)
				}
			}
		}
	}
}

func TestAnExpiringIdIsStoredAsDocumentedAndMeetsTheOlderKey(t *testing.T) {
	client, partition := servers.Get(t).Redis(t), newPartition()
	m, unnamed := InRedis(client, time.Minute), partition
	unnamed.TopicID = kafka.TopicID{}
	require.NoError(t, client.Set(t.Context(), prefixOf(unnamed)+"i:e", 3, time.Minute).Err())

	require.Equal(t, Marks{UnknownOrder: true}, handleOne(t, m, partition, 7, reward("e", 1, 0)).Marks, "the older key does not say when")
	handleOne(t, m, partition, 9, reward("e", 1, 48))
	require.Equal(t, "7@1772456400000,9@1772629200000", client.Get(t.Context(), prefixOf(unnamed)+"e:e").Val())
	require.Equal(t, Marks{Redelivered: true}, handleOne(t, m, partition, 3, event("e", "r", 0, 1, "")).Marks)
}

// widest notes the most arguments in any command.
type widest struct {
	redis.Hook
	arguments int
}

func (*widest) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (*widest) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }
func (w *widest) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		for _, command := range commands {
			w.arguments = max(w.arguments, len(command.Args()))
		}
		return next(ctx, commands)
	}
}

func TestALargeFetchIsRecalledInBoundedCommands(t *testing.T) {
	client, hook, partition := servers.Get(t).Redis(t), new(widest), newPartition()
	client.AddHook(hook)
	m := InRedis(client, time.Minute)
	handleOne(t, m, partition, 0, event("4500", "4500", 1, 1, "PENDING"))
	var items []*Item
	for i := 1; i <= 4500; i++ {
		items = append(items, itemAt(i, event(fmt.Sprint(i), fmt.Sprint(i), 1, 1, "PENDING")))
	}
	require.NoError(t, New(m, partition, 0).Add(t.Context(), items))
	require.Equal(t, 1+perTrip, hook.arguments)
	require.Equal(t, []handling{{offset: 0}}, items[4499].copies.handled)
	require.Len(t, items[4499].resource.latest.Positions, 1)
}

func TestAnEventIsHeldForTheWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, began := New(InProcess(), newPartition(), time.Second), time.Now()
		require.NoError(t, q.Add(t.Context(), []*Item{itemAt(0, event("paid", "r", 0, 3, "PAID"))}))
		time.AfterFunc(999*time.Millisecond, func() { _ = q.Add(t.Context(), []*Item{itemAt(1, event("pooled", "r", 0, 2, "POOLED"))}) })
		require.Equal(t, "pooled", q.Next(t.Context()).Event.ID)
		require.Equal(t, time.Second, time.Since(began))
	})
}

func TestAStuckEventBoundsWhatIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, added := New(InProcess(), newPartition(), 0), 0
		go func() {
			for it := q.Next(t.Context()); it != nil; it = q.Next(t.Context()) {
				if it.Offset > 0 {
					q.Done(it, true)
				}
			}
		}()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for ; ctx.Err() == nil && added < 100; added++ {
			it := itemAt(added, event(fmt.Sprint(added), fmt.Sprint(added), 1, 1, "PENDING"))
			it.Value = make([]byte, 1<<20)
			_ = q.Add(ctx, []*Item{it})
		}
		require.Equal(t, 17, added)
		require.Zero(t, q.Progress())
	})
}

// pass reads a log from an offset, adding, starting and finishing in any rhythm,
// and checks at each step that nothing unfinished could be committed.
func pass(t *rapid.T, m Memory, partition Partition, log []schema.Event, from int) (handled []*Item) {
	q := New(m, partition, 0)
	var all, running []*Item
	for next := from; next < len(log) || len(q.open) > 0; {
		switch step := rapid.IntRange(0, 2).Draw(t, "step"); {
		case step == 0 && next < len(log), len(q.open) == 0:
			var items []*Item
			for end := min(len(log), next+rapid.IntRange(1, 4).Draw(t, "fetched")); next < end; next++ {
				items = append(items, itemAt(next, log[next]))
			}
			all = append(all, items...)
			require.NoError(t, q.Add(t.Context(), items))
		case step == 1 && canStart(q), len(running) == 0:
			it := q.Next(t.Context())
			require.False(t, slices.ContainsFunc(running, func(other *Item) bool { return other.Event.Resource() == it.Event.Resource() }))
			running = append(running, it)
		default:
			i := rapid.IntRange(0, len(running)-1).Draw(t, "finished")
			if q.Done(running[i], !running[i].Skip); !running[i].Skip {
				handled = append(handled, running[i])
			}
			running = slices.Delete(running, i, i+1)
		}
		for _, it := range all {
			require.True(t, it.done || it.Offset >= q.Progress().Offset)
		}
	}
	progress, err := q.Save(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, len(log), progress.Offset)
	require.Empty(t, q.resources)
	require.Empty(t, q.ids)
	return handled
}

func canStart(q *Queue) bool {
	return len(q.ready) > 0 || slices.ContainsFunc(q.window.items, func(it *Item) bool { return !it.released && len(it.resource.line) == 0 })
}

func TestMarksHoldInAnyOrderAndAfterAnyReset(t *testing.T) {
	for name, m := range map[string]Memory{"in process": InProcess(), "Redis": InRedis(servers.Get(t).Redis(t), time.Minute)} {
		t.Run(name, func(t *testing.T) {
			property.Check(t, func(t *rapid.T) {
				log, firstAt := make([]schema.Event, rapid.IntRange(1, 16).Draw(t, "records")), map[string]int{}
				// Mixing stages with none would let the window reorder ties, which the model below does not follow.
				lowestStage := rapid.IntRange(0, 1).Draw(t, "lowest stage")
				for i := range log {
					subject, family := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "subject"), rapid.SampledFrom([]string{"x", "x", "y,@"}).Draw(t, "family")
					second, stage := rapid.IntRange(0, 3).Draw(t, "time"), rapid.IntRange(lowestStage, 2*lowestStage).Draw(t, "stage")
					status := rapid.SampledFrom([]string{"A", "B", "C,@ %"}).Draw(t, "status")
					log[i] = event(fmt.Sprint(subject, family, second, stage, status), subject, second, stage, status)
					log[i].Family = family
					if _, seen := firstAt[log[i].ID]; !seen {
						firstAt[log[i].ID] = i
					}
				}
				partition := newPartition()
				for round, from := range []int{0, rapid.IntRange(0, len(log)-1).Draw(t, "reset"), 0} {
					var want, got []int
					for _, offset := range firstAt {
						if offset >= from {
							want = append(want, offset)
						}
					}
					before := slices.Clone(log[:from])
					for _, it := range pass(t, m, partition, log, from) {
						peers := slices.DeleteFunc(slices.Clone(before), func(other schema.Event) bool {
							return other.Subject != it.Event.Subject || other.Family != it.Event.Family
						})
						superseded := func(e schema.Event) bool {
							return slices.ContainsFunc(peers, func(other schema.Event) bool { return e.Before(&other) })
						}
						stale := superseded(it.Event)
						unknown := !it.Event.Position().Known() || !stale && slices.ContainsFunc(peers, func(other schema.Event) bool {
							return other.ID != it.Event.ID && !superseded(other) && it.Event.Position().Compare(other.Position()) == schema.OrderUnknown
						})
						require.Equal(t, Marks{stale, unknown, round > 0}, it.Marks, "round %d, offset %d", round, it.Offset)
						before, got = append(before, it.Event), append(got, int(it.Offset))
					}
					require.ElementsMatch(t, want, got, "each event comes once, at its first offset")
				}
			})
		})
	}
}

func TestABusyResourceKeepsOnlyItsNewestNotes(t *testing.T) {
	client, partition := servers.Get(t).Redis(t), newPartition()
	partition.TopicID = kafka.TopicID{}
	m, last := InRedis(client, time.Minute), 3*maxNotes
	at := func(offset int) *Item {
		it := itemAt(offset, event(fmt.Sprint(offset), "p", offset+1, 1, "A"))
		it.Published = it.Event.Time
		return it
	}
	for offset := range last {
		require.Equal(t, Marks{}, handle(t, m, partition, at(offset)).Marks)
	}
	store := redisStore{prefix: prefixOf(partition)}
	require.EqualValues(t, maxNotes, client.ZCard(t.Context(), store.resourceKey(at(0).Event.Resource())).Val())
	require.Equal(t, Marks{Redelivered: true}, handle(t, m, partition, at(last-2)).Marks)
	require.Equal(t, Marks{UnknownOrder: true, Redelivered: true}, handle(t, m, partition, at(5)).Marks, "what came before it is forgotten")
}

func TestAResourceThatGainsAScopeIsInDoubtUntilTheOldRecordsArePast(t *testing.T) {
	for _, m := range []Memory{InProcess(), InRedis(servers.Get(t).Redis(t), time.Minute)} {
		partition := newPartition()
		for offset, c := range []struct {
			scope, subject      string
			happened, published int
			want                Marks
		}{
			{"", "p", 100, 101, Marks{}},
			{"yuno:a", "p", 50, 200, Marks{UnknownOrder: true}},
			{"yuno", "q", 50, 201, Marks{}},
			{"yuno:a", "p", 150, 202, Marks{}},
			{"", "p", 120, 203, Marks{UnknownOrder: true}}, // A replica that is yet to be upgraded.
			{"yuno:b", "p", 300, 400, Marks{}},
			{"yuno:a", "p", 250, 401, Marks{}},
		} {
			it := itemAt(offset, event(fmt.Sprint(offset), c.subject, c.happened, 1, "A"))
			it.Event.Scope, it.Published = c.scope, noon.Add(time.Duration(c.published)*time.Second)
			require.Equal(t, c.want, handle(t, m, partition, it).Marks, "offset %d", offset)
		}
	}
}

func TestALossIsNoticedEvenIfAWriteFollowsIt(t *testing.T) {
	client, partition := servers.Get(t).Redis(t), newPartition()
	partition.TopicID = kafka.TopicID{}
	m := InRedis(client, time.Minute)
	at := func(offset int, subject string, second int) *Item {
		it := itemAt(offset, event(fmt.Sprint(offset), subject, second, 1, "A"))
		it.Published = noon.Add(time.Minute)
		return it
	}
	q := New(m, partition, 0)
	require.NoError(t, q.Add(t.Context(), []*Item{at(0, "p", 2), at(1, "q", 1)}))
	for _, lose := range []bool{true, false} {
		q.Done(q.Next(t.Context()), true)
		_, err := q.Save(t.Context())
		require.NoError(t, err)
		if lose {
			require.NoError(t, client.Del(t.Context(), client.Keys(t.Context(), prefixOf(partition)+"*").Val()...).Err())
		}
	}
	require.Equal(t, Marks{UnknownOrder: true}, handle(t, m, partition, at(2, "p", 1)).Marks)
}
