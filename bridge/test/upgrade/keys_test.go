package upgrade

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// Stripe's refunds were keyed by their own ids, and now are by their payments'.
func TestNoOldStateComesUnmarkedWhenTheKeysChange(t *testing.T) {
	const refunds = 12
	old, group := checkOut(t, secondFormats), servers.Unique()
	d := harness.New(t, fmt.Sprintf("endpoints: [{name: stripe, provider: stripe, hmac: {secrets: %q}}]", harness.Secret))
	d.Write("topics.yaml", "topics: [{name: payment, families: [stripe.payment, stripe.other], partitions: 24}, {name: q, families: quarantine, partitions: 1}]")
	body := func(i int, status string, at time.Time) string {
		return fmt.Sprintf(`{"id":"evt_%[1]d_%[2]s","type":"refund.updated","created":%[3]d,
			"data":{"object":{"id":"re_%[1]d","payment_intent":"pi_%[1]d","status":%[2]q}}}`, i, status, at.Unix())
	}
	before := d.LaunchWith(old.hookbus)
	require.Eventually(t, func() bool { return before.Post("stripe", "{}").Status == 200 }, harness.Patience, harness.Tick)

	events := make(chan consumer.Event, 4*refunds)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		config := consumer.Config{
			Brokers: d.Kafka.Brokers, Group: group, Topics: []string{d.Prefix + "payment"}, Window: -1, Redis: servers.Get(t).Redis(t), Logger: slog.New(slog.DiscardHandler),
		}
		assert.NoError(t, consumer.Run(ctx, config, func(_ context.Context, e consumer.Event) error { events <- e; return nil }))
	})
	marked := func(count int) (marked int) {
		for range count {
			select {
			case e := <-events:
				if e.Stale || e.UnknownOrder {
					marked++
				}
			case <-time.After(harness.Patience):
				t.Fatal("an event did not come")
			}
		}
		return marked
	}
	send := func(r *harness.Replica, status string, at time.Time) {
		for i := range refunds {
			r.Expect(bridge.Published, "stripe", body(i, status, at))
		}
	}

	send(before, "succeeded", time.Now().Add(-time.Minute))
	require.Zero(t, marked(refunds))
	after := d.Serve()
	send(after, "pending", time.Now().Add(-time.Hour))
	require.Equal(t, refunds, marked(refunds))

	next := time.Now().Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(next)) // Stripe's times are whole seconds.
	send(after, "failed", next)
	require.Zero(t, marked(refunds), "the doubt must end")

	d.Must("redeliver", "--group", group, "--type", "refund", "--from", "earliest", "--execute")
	require.Equal(t, 2*refunds, marked(3*refunds), "only the failures are current")
	for i := range refunds {
		require.Contains(t, d.Must("trace", fmt.Sprint("re_", i)), "refund failed")
	}
}

func TestSyncDerivesTheMeaningOfEarlierRecordsFromTheirRedactedData(t *testing.T) {
	old := checkOut(t, secondFormats)
	d := harness.New(t, fmt.Sprintf("endpoints: [{name: stripe, provider: stripe, hmac: {secrets: %q}}, {name: yuno, provider: yuno, hmac: {secrets: %[1]q}}]", harness.Secret))
	d.Write("topics.yaml", `{topics: [{name: whole, families: stripe.other, partitions: 2}, {name: q, families: quarantine, partitions: 1},
		{name: safe, families: yuno.other, redact: {preset: minimal}, partitions: 1}]}`)
	before := d.LaunchWith(old.hookbus)
	require.Eventually(t, func() bool { return before.Post("stripe", "{}").Status == 200 }, harness.Patience, harness.Tick)
	for i, object := range []string{
		`"refund.updated","data":{"object":{"id":"re","payment_intent":"pi","status":"succeeded","amount":250,"currency":"eur"}}`,
		`"payment_intent.succeeded","data":{"object":{"id":"pi","latest_charge":"ch","status":"succeeded","amount":1000,"amount_received":600,"currency":"eur"}}`,
	} {
		before.Expect(bridge.Published, "stripe", fmt.Sprintf(`{"id":"evt_%d","created":1772359200,"type":%s}`, i, object))
	}
	before.Expect(bridge.Published, "yuno", harness.Payment("pay"))

	database := servers.Get(t).Database(t)
	d.Sync(database)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		states := map[string]string{}
		for key, p := range d.Payments(database) {
			states[key] = fmt.Sprintf("%s %s %s", p.State, p.Captured, p.Refunded)
		}
		require.Equal(t, map[string]string{"stripe/live/pi": "partially_refunded 6.00 2.50", "yuno/live/pay": "paid 1249.90 0.00"}, states)
	}, harness.Patience, 10*harness.Tick)
}
