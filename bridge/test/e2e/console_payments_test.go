package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

const stripeTopics = "topics: [{name: all, families: [stripe.other], partitions: 1}, {name: quarantine, families: quarantine, partitions: 1}]"

func stripeConsole(t *testing.T, database string) *harness.Deployment {
	settings := fmt.Sprintf("%sendpoints: [{name: stripe, provider: stripe, hmac: {secrets: %q}}]\n", consoleOn, harness.Secret)
	if database != "" {
		settings += fmt.Sprintf("database: {url: %q}", database)
	}
	url, _ := ownRedis(t) // In the shared one, other tests leave events behind.
	d := harness.New(t, settings+"\nredis: {url: '"+url+"'}")
	d.Write("topics.yaml", stripeTopics)
	return d
}

func sendStripe(r *harness.Replica, id, kind, object string) {
	r.T.Helper()
	r.Expect(bridge.Published, "stripe", fmt.Sprintf(`{"id":%q,"type":%q,"created":%d,"livemode":true,"data":{"object":{%s}}}`, id, kind, time.Now().Unix(), object))
}

func payAndRefund(r *harness.Replica) {
	sendStripe(r, "evt_paid", "payment_intent.succeeded",
		`"id":"pi_1","status":"succeeded","amount":50000,"amount_received":50000,"currency":"eur","latest_charge":"ch_1","customer":"cus_1"`)
	sendStripe(r, "evt_refunded", "refund.updated", `"id":"re_1","status":"succeeded","amount":3000,"currency":"eur","payment_intent":"pi_1"`)
	sendStripe(r, "evt_declined", "refund.failed", `"id":"re_2","status":"failed","amount":2000,"currency":"eur","payment_intent":"pi_1"`)
}

func TestAPaymentIsFoundByAnyIDAndKeepsItsStateAfterRetention(t *testing.T) {
	t.Parallel()
	servers.EachDatabase(t, func(t *testing.T, create func(testing.TB) string) {
		database := create(t)
		d := stripeConsole(t, database)
		r := d.Start()
		payAndRefund(r)
		for i := range 70 { // The payment is then no longer among the newest records.
			sendStripe(r, fmt.Sprint("evt_", i), "charge.failed", fmt.Sprintf(`"id":"ch_x%d","status":"failed","amount":1,"currency":"jpy"`, i))
		}
		shows := func(id, want string) {
			t.Helper()
			eventually(t, func(c *assert.CollectT) {
				found := searchFully(c, r, "related&id="+id).Payments
				require.Len(c, found, 1)
				assert.Equal(c, want, fmt.Sprint(found[0].State, " ", found[0].Refunded, " ", len(found[0].Steps), found[0].Stored, found[0].Complete))
			})
		}
		for _, id := range []string{"pi_1", "ch_1", "re_2", "cus_1", "evt_refunded"} {
			shows(id, "partially_refunded 30.00 3 0 true")
		}

		d.Sync(database)
		require.Eventually(t, func() bool { return len(d.Payments(database)) == 71 }, harness.Patience, 10*harness.Tick)
		page := askConsole[struct {
			Payments []payment.Change
			Overview struct{ Flows []*payments.Flow }
		}]
		eventually(t, func(c *assert.CollectT) {
			var totals []string
			for _, f := range page(c, r, "payments").Overview.Flows {
				totals = append(totals, fmt.Sprint(f.Currency, " ", f.Captures.Amount, " ", f.Refunds.Amount, " ", f.Failures.Amount, " ", slices.Max(f.Captures.Counts)))
			}
			assert.Equal(c, []string{"EUR 500.00 30.00 0.00 1", "JPY 0 0 70 0"}, totals)
		})
		require.Len(t, page(t, r, "payments?state=partially_refunded").Payments, 1)

		client, err := d.Kafka.NewClient("test")
		require.NoError(t, err)
		defer client.Close()
		var before kadm.Offsets
		before.AddOffset(d.Prefix+"all", 0, 2, -1)
		_, err = kadm.NewClient(client).DeleteRecords(t.Context(), before)
		require.NoError(t, err)
		shows("re_1", "partially_refunded 30.00 1 2 true")
	})
}

func TestAStuckGroupAndUndeclaredDeadLettersShowAtOnceAndAfterAReload(t *testing.T) {
	d := deploy(t, consoleOn)
	r := d.Start()
	servers.CreateTopic(t, d.Kafka, d.Prefix+"ledger.failed", 1)
	writeEvents(d, "payment", 5, func(_ int, e *schema.Event) { e.Subject = "p" }) // They are a minute old.
	for group, status := range map[string]int{"stuck": http.StatusInternalServerError, "ledger": http.StatusBadRequest} {
		service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(service.Close)
		args := []string{servers.Hookbus(t), "forward", "--config", d.File, "--admin-listen", servers.FreeAddress(), "--group", d.Prefix + group, "--topic", "payment", "--url", service.URL}
		if group == "ledger" {
			args = append(args, "--dead-letter-topic", d.Prefix+"ledger.failed", "--max-attempts", "1")
		}
		servers.StartProcess(t, nil, args...)
	}
	shows := func() {
		t.Helper()
		eventually(t, func(c *assert.CollectT) {
			text := fmt.Sprint(askConsole[consoleStatus](c, r, "status").Concerns)
			assert.Contains(c, text, "stuck has no commit for 5 records")
			assert.Contains(c, text, "ledger.failed has 5 dead letters")
			assert.Regexp(c, `stuck +\S+payment +5 +1 +has not committed`, d.Run("lag").Stdout)
		})
	}
	shows()
	require.Len(t, listAll(t, r, "topic="+d.Prefix+"ledger.failed"), 5)

	// The reload adds a topic, and removes an endpoint with its metrics.
	d.Write("topics.yaml", "topics: [{name: payment, families: [yuno.payment], partitions: 3}, {name: rest, families: [yuno.other], partitions: 2},"+
		"{name: later, families: [yuno.report], partitions: 1}, {name: quarantine, families: quarantine, partitions: 1}]")
	d.Configure(fmt.Sprintf("%sendpoints: [{name: yuno, provider: yuno, hmac: {secrets: %q}}]", consoleOn, harness.Secret))
	r.AwaitLog("configuration reloaded")
	shows()
	r.Expect(bridge.Published, "yuno", harness.Sample(yuno.Provider, "report.update", "report-1"))
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, []string{"report-1"}, listAll(c, r, "type=report")) })
	_, metrics := r.Get("/metrics")
	require.Contains(t, metrics, `endpoint="yuno"`)
	require.NotContains(t, metrics, `endpoint="paylead"`)
}

func TestTheConsolesPaymentsInABrowser(t *testing.T) {
	t.Parallel()
	servers.KafkaClassPath(t)
	database := servers.SQLite(t)
	d := stripeConsole(t, database)
	b, r := openBrowser(t), d.Serve()
	payAndRefund(r)
	sendStripe(r, "evt_large", "charge.failed", `"id":"ch_\u202eabc","status":"failed","amount":123456789012345678,"currency":"idr"`)
	r.Expect(bridge.Quarantined, "stripe", "payment=pi_1&state=odd")
	d.Sync(database)
	require.Eventually(t, func() bool { return len(d.Payments(database)) == 2 }, harness.Patience, 10*harness.Tick)

	b.do(chromedp.EmulateViewport(1280, 900), consoleOf(r, "payments"))
	b.shows("main", `Overdue 0 .* All payments 2 .* stripe 500.00 EUR 1 transaction 30.00 EUR 1 transaction .* pi_1 partially refunded 500.00 EUR`)
	b.fits("payments")

	// A row says what its event did, and a relative time becomes a lasting one.
	b.do(consoleOf(r, "events?result=failed&since=1h"))
	b.shows(".events tbody", `ch_\\u202eabc capture failed 1234567890123456.78 IDR .* re_2 refund failed 20.00 EUR stripe$`)
	require.Regexp(t, `since=20\d\d-`, b.evaluate("location.hash"))
	require.Equal(t, "true", b.evaluate("(cell => cell.scrollWidth <= cell.clientWidth)(document.querySelector('td.amount'))"))
	b.do(consoleOf(r, "events?since=soon"))
	b.shows(".alerts", "Write the time")
	require.NotContains(t, b.evaluate("document.body.innerText"), "Loading")

	b.search("pi_1")
	b.shows(".results", `Current state partially refunded Captured 500.00 EUR Refunded 30.00 EUR .* refund failed 20.00 EUR re_2 .* 3 events.* A body in the quarantine has this id`)
	b.fits("payment")

	// Back returns to the same place, and what is new then waits behind a button.
	b.do(chromedp.EmulateViewport(1280, 400), chromedp.Click(".timeline li:last-child .when"))
	b.shows("h1", "^stripe.refund")
	b.evaluate("history.back()")
	b.shows("h1", "^Results for pi_1")
	require.Equal(t, "true", b.evaluate("scrollY > 0 && document.activeElement.matches('.timeline li:last-child a')"))
	sendStripe(r, "evt_rest", "refund.updated", `"id":"re_3","status":"succeeded","amount":47000,"currency":"eur","payment_intent":"pi_1"`)
	b.shows("main", "Show what is new .* Last known state partially refunded")
	b.do(chromedp.Click(".news"))
	b.shows(".summary", "Current state refunded")

	text, err := os.ReadFile(d.File)
	require.NoError(t, err)
	d.Write("hookbus.yaml", strings.Replace(string(text), consoleToken, "another-token-91b3e07c", 1))
	b.shows(".alerts", "^Signed out. The token has changed")
}
