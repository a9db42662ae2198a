package payments

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

func TestAfterAnUpgradeEachPaymentThatWaitsIsQueuedOnceForEachVersion(t *testing.T) {
	servers.EachDatabase(t, func(t *testing.T, create func(testing.TB) string) {
		d, ctx := migrated(t, create(t)), t.Context()
		for _, undo := range []string{
			"DROP TABLE hookbus_asks", "DROP TABLE hookbus_lists", "DROP INDEX payments_incomplete", "DROP INDEX transactions_pending_refund",
			"DELETE FROM " + versionTable + " WHERE version_id > 1",
		} {
			require.NoError(t, d.exec(ctx, undo))
		}
		endpoint := &bridge.Endpoint{Name: "e", Provider: yuno.Provider, API: new(api.Client)}
		add := func(id string, action schema.Action, result schema.Result, ago time.Duration) {
			settle(t, d.statements, schema.Event{
				ID: fmt.Sprint(id, action, ago), Source: endpoint.Source(), Provider: "yuno", Scope: "yuno", Subject: id, PaymentID: id,
				Action: action, Result: result, TransactionID: id + string(action), Time: time.Now().Add(-ago), TimeSource: schema.TimeFromPayload,
			})
		}
		const day = 25 * time.Hour
		add("overdue", schema.ActionCapture, schema.ResultPending, time.Hour)
		add("young", schema.ActionCapture, schema.ResultPending, time.Minute)
		add("ancient", schema.ActionCapture, schema.ResultPending, Horizon+day)
		add("incomplete", schema.ActionRefund, schema.ResultSucceeded, time.Hour)
		add("held", schema.ActionAuthorization, schema.ResultSucceeded, day)
		add("held-briefly", schema.ActionAuthorization, schema.ResultSucceeded, time.Hour)
		add("paid", schema.ActionCapture, schema.ResultSucceeded, day)
		add("refunding", schema.ActionCapture, schema.ResultSucceeded, 2*day)
		add("refunding", schema.ActionRefund, schema.ResultPending, day)
		require.NoError(t, d.migrate(ctx))

		tables, claimed := &Tables{Database: d}, map[string]*Ask{}
		due := func() (ids []string) {
			require.NoError(t, tables.Sweep(ctx, bridge.Endpoints{"e": endpoint}, 15*time.Minute))
			for {
				ask, err := tables.Claim(ctx, endpoint.Source(), time.Hour)
				if require.NoError(t, err); ask == nil {
					return ids
				}
				ids, claimed[ask.Target.ID] = append(ids, ask.Target.ID), ask
			}
		}
		require.ElementsMatch(t, []string{"overdue", "incomplete", "held", "refunding"}, due())
		require.Empty(t, due())

		require.NoError(t, tables.Finish(ctx, claimed["held"], time.Now().Add(-time.Second)))
		add("overdue", schema.ActionRefund, schema.ResultSucceeded, 30*time.Minute)
		outdated, err := tables.Outdated(ctx, claimed["overdue"])
		require.NoError(t, err)
		require.True(t, outdated)
		require.ElementsMatch(t, []string{"overdue", "held"}, due())
		require.Equal(t, []int64{1, 0}, []int64{claimed["held"].Tries, claimed["overdue"].Tries})
	})
}
