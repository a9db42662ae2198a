package payments

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/test/contract"
	"github.com/hookbus/hookbus/bridge/test/property"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

func TestMain(m *testing.M) { servers.Main(m) }

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func migrated(t *testing.T, url string) *Database {
	d, err := Open(DatabaseOptions{secret.Value(url)}, true)
	require.NoError(t, err)
	t.Cleanup(d.Close)
	require.NoError(t, d.migrate(t.Context()))
	return d
}

// try runs steps in a transaction that it rolls back.
func try(t require.TestingT, d *Database, work func(context.Context, statements)) {
	require.ErrorIs(t, d.transaction(context.Background(), d.pool, nil, func(ctx context.Context, tx statements) error {
		work(ctx, tx)
		return errEnough
	}), errEnough)
}

func settle(t require.TestingT, tx statements, events ...schema.Event) []*payment.Report {
	var incoming []*report
	for i := range events {
		r := newReport(payment.NewReport(&events[i]))
		require.NoError(t, checkReport(&r.Report))
		incoming = append(incoming, r)
	}
	result, err := tx.settle(context.Background(), incoming, nil)
	require.NoError(t, err)
	return result.excess
}

func found(t require.TestingT, tx statements, q Query) (all []payment.Change) {
	require.NoError(t, tx.find(context.Background(), q, func(c *payment.Change) error {
		all = append(all, *c)
		return nil
	}))
	return all
}

func outbox(t require.TestingT, tx statements) (records []read.Record) {
	require.NoError(t, tx.query(context.Background(), func(row []string) error {
		records = append(records, read.Record{Key: []byte(row[0]), Value: []byte(row[1])})
		return nil
	}, "SELECT key, value FROM hookbus_outbox ORDER BY id"))
	return records
}

func event(id, paymentID string, action schema.Action, transaction string, amount schema.Amount) schema.Event {
	return schema.Event{
		ID: id, Source: "/acme/acme", Provider: "acme", Scope: "acme", Subject: transaction, Time: noon, TimeSource: schema.TimeFromPayload,
		PaymentID: paymentID, Action: action, Result: action.Results()[1], TransactionID: transaction, TransactionAmount: amount, Currency: "EUR",
	}
}

// tangled draws events whose few ids are payments' and objects' alike, some of them parsed again.
var tangled = rapid.Custom(func(t *rapid.T) (events []schema.Event) {
	ids := rapid.SampledFrom([]string{"", "a", "b", "c", "d"})
	for i := range rapid.IntRange(1, 8).Draw(t, "events") {
		action := rapid.SampledFrom([]schema.Action{schema.ActionCapture, schema.ActionRefund, schema.ActionDispute}).Draw(t, "action")
		e := event(fmt.Sprint("e", i), ids.Draw(t, "payment"), action, ids.Draw(t, "transaction"), "10.10")
		e.Subject, e.Result = ids.Draw(t, "subject"), rapid.SampledFrom(action.Results()).Draw(t, "result")
		e.Time = noon.Add(time.Duration(rapid.IntRange(0, 2).Draw(t, "second")) * time.Second)
		switch rapid.IntRange(0, 7).Draw(t, "oddity") {
		case 5:
			e.Scope = "acme:other"
		case 6:
			e.Environment = schema.EnvironmentSandbox
		case 7:
			e.ID, e.Reparsed = fmt.Sprint("e", rapid.IntRange(0, i).Draw(t, "original")), noon.Add(time.Duration(i)*time.Hour)
		}
		events = append(events, e)
	}
	return events
})

func TestInAnyOrderAndBatchesTheTablesAndTheTopicEndAsTheFoldOfAll(t *testing.T) {
	servers.EachDatabase(t, func(t *testing.T, create func(testing.TB) string) {
		d, rebuilt := migrated(t, create(t)), migrated(t, create(t))
		property.Check(t, func(t *rapid.T) {
			events := tangled.Draw(t, "events")
			copies := rapid.SliceOfN(rapid.SampledFrom(events), 0, 2).Draw(t, "copies")
			try(t, d, func(_ context.Context, tx statements) {
				for batch := range slices.Chunk(rapid.Permutation(slices.Concat(events, copies)).Draw(t, "order"), rapid.IntRange(1, 3).Draw(t, "batch")) {
					settle(t, tx, batch...)
				}
				var folded []payment.Payment
				for _, change := range found(t, tx, Query{}) {
					folded = append(folded, change.Payment)
				}
				require.ElementsMatch(t, payment.Fold(events...), folded)

				rows, records := found(t, tx, everything()), outbox(t, tx)
				require.ElementsMatch(t, rows, lastVersions(t, records))
				settle(t, tx, events...)
				require.Len(t, outbox(t, tx), len(records), "what alters nothing publishes nothing")

				try(t, rebuilt, func(ctx context.Context, tx statements) {
					for some := range slices.Chunk(records, 3) {
						require.NoError(t, new(writer).absorb(ctx, tx, some))
					}
					require.Equal(t, rows, found(t, tx, everything()))
					again, err := tx.resendSome(ctx)
					require.NoError(t, err)
					require.False(t, again)
				})
			})
		})
	})
}

func everything() (q Query) {
	for _, state := range payment.States {
		q.States = append(q.States, string(state))
	}
	return q
}

// lastVersions is what a plain client makes of records, each of which must follow the one before.
func lastVersions(t require.TestingT, records []read.Record) []payment.Change {
	last := map[string]payment.Change{}
	for _, record := range records {
		require.NoError(t, contract.Validate(record.Value))
		e, err := schema.Decode(record.Value)
		require.NoError(t, err)
		var change payment.Change
		require.NoError(t, json.Unmarshal(e.Data, &change))
		before := last[e.Key()]
		require.Equal(t, []any{string(record.Key), before.Version + 1, before.State}, []any{e.Key(), change.Version, change.Previous})
		require.True(t, e.Time.After(before.Changed))
		change.Events = nil
		last[e.Key()] = change
	}
	return slices.Collect(maps.Values(last))
}

func TestAPaymentIsFoundByAnyOfItsIDsAndItsAmountsAreExact(t *testing.T) {
	servers.EachDatabase(t, func(t *testing.T, create func(testing.TB) string) {
		try(t, migrated(t, create(t)), func(_ context.Context, tx statements) {
			capture := event("1", "pi", schema.ActionCapture, "ch", "123456789012345678.10")
			capture.Subject, capture.OrderID, capture.CustomerID = "session", "1e3", "o'; DROP TABLE payments --"
			other := event("9", "pi", schema.ActionCapture, "ch2", "0.10")
			other.Scope, other.Provider, other.Time = "other", "other", noon.Add(time.Hour)
			settle(t, tx, event("2", "ch", schema.ActionDispute, "du", "0.20"), other)
			settle(t, tx, capture, event("3", "", schema.ActionDispute, "du", "0.20"))

			for _, id := range []string{"ch", "session", "1e3", capture.CustomerID, "du"} {
				all := found(t, tx, Query{ID: id})
				require.Len(t, all, 1, id)
				require.Equal(t, "acme/live/pi 123456789012345678.10 1e3", fmt.Sprint(all[0].Key, " ", all[0].Captured, " ", all[0].OrderID))
			}
			for want, q := range map[string]Query{
				"other/live/pi acme/live/pi": {ID: "pi"},
				"other/live/pi":              {Limit: 1},
				"acme/live/pi":               {Before: noon.Add(time.Second), Providers: []string{"acme", "other"}},
				"acme/live/ch→pi":            {States: []string{"withdrawn"}},
				"":                           {ID: "p"},
			} {
				var keys []string
				for _, c := range found(t, tx, q) {
					keys = append(keys, strings.TrimSuffix(c.Key+"→"+c.MergedInto, "→"))
				}
				require.Equal(t, want, strings.Join(keys, " "))
			}
		})
	})
}

func TestAPaymentWithTooManyEventsIsIncompleteAndStillFitsInARecord(t *testing.T) {
	try(t, migrated(t, servers.Get(t).Database(t)), func(_ context.Context, tx statements) {
		events := []schema.Event{event("capture", "big", schema.ActionCapture, "c", "99999.00")}
		for i := range 1000 {
			e := event(fmt.Sprint("refund", i), "big", schema.ActionRefund, fmt.Sprintf("%04d%s", i, strings.Repeat(`"`, 250)), "1.00")
			e.Subject = ""
			events = append(events, e)
		}
		excess := settle(t, tx, append(events, event("small", "small", schema.ActionCapture, "s", "1.00"))...)
		require.NotEmpty(t, excess)
		require.Len(t, settle(t, tx, event("another", "big", schema.ActionRefund, "0", "1.00")), 1)
		big := found(t, tx, Query{ID: "big"})[0]
		require.Equal(t, []any{true, schema.Amount(fmt.Sprint(1000-len(excess), ".00"))}, []any{big.Incomplete, big.Refunded})
		require.Equal(t, payment.Paid, found(t, tx, Query{ID: "small"})[0].State)
		require.Less(t, len(outbox(t, tx)[0].Value), 1_000_000)
	})
}

func TestTwoChangesWithOneVersionAreFollowedByOneWithTheEventsOfBoth(t *testing.T) {
	d := migrated(t, servers.Get(t).Database(t))
	var lost []read.Record
	try(t, d, func(_ context.Context, tx statements) {
		settle(t, tx, event("1", "p", schema.ActionCapture, "c", "5.00"))
		lost = outbox(t, tx)
	})
	try(t, d, func(ctx context.Context, tx statements) {
		settle(t, tx, event("2", "p", schema.ActionRefund, "r", "2.00"))
		require.NoError(t, new(writer).absorb(ctx, tx, lost))
		_, err := tx.resendSome(ctx)
		require.NoError(t, err)
		p := found(t, tx, Query{})[0]
		require.Equal(t, "2 5.00 2.00", fmt.Sprintf("%d %s %s", p.Version, p.Captured, p.Refunded))
	})
}
