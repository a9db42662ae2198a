package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

const (
	missedMetric = `hookbus_sync_api_events_total{endpoint=%q,kind="missed"}`
	taskMetric   = `hookbus_sync_api_tasks_total{endpoint=%q,outcome=%q,task=%q}`
)

// asking returns a deployment that asks often. Each endpoint is its name, provider and api.
func asking(t *testing.T, endpoints ...[3]string) *harness.Deployment {
	var list []string
	for _, e := range endpoints {
		list = append(list, fmt.Sprintf("{name: %s, provider: %s, hmac: {secrets: %q}, api: %s}", e[0], e[1], harness.Secret, e[2]))
	}
	return harness.New(t, "{sync: {overdue: 1s, interval: 1s}, endpoints: ["+strings.Join(list, ",")+"]}")
}

func awaitMore(r *harness.Replica, series string, more float64) {
	r.T.Helper()
	before := r.Metric(series)
	require.Eventually(r.T, func() bool { return r.Metric(series) >= before+more }, harness.Patience, harness.Tick, series)
}

func fromAPI(d *harness.Deployment, topic string) []schema.Event {
	return slices.DeleteFunc(d.Events(topic), func(e schema.Event) bool { return e.Origin != schema.OriginAPI })
}

func awaitFromAPI(d *harness.Deployment, topic string, count int) (events []schema.Event) {
	d.T.Helper()
	require.Eventually(d.T, func() bool {
		events = fromAPI(d, topic)
		return len(events) >= count
	}, harness.Patience, 10*harness.Tick)
	require.Len(d.T, events, count)
	return events
}

func step(id, kind, status string, amount int) servers.YunoTransaction {
	return servers.YunoTransaction{ID: id, Type: kind, Status: status, Amount: amount}
}

func TestSyncMakesUpForYunosLostWebhooksWhileAnotherProviderHangs(t *testing.T) {
	t.Parallel()
	servers.EachDatabase(t, func(t *testing.T, create func(testing.TB) string) {
		yuno, database := servers.StartYuno(t), create(t)
		hanging := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
		t.Cleanup(hanging.Close)
		d := asking(t, [3]string{"yuno", "yuno", yuno.API}, [3]string{"revoked", "yuno", strings.Replace(yuno.API, "private", "old", 1)},
			[3]string{"hangs", "yuno", fmt.Sprintf("{url: %q, key: a, secret: b, organization: c}", hanging.URL)})
		d.Write("topics.yaml", harness.FewTopics+"  - {name: safe, families: [yuno.payment], redact: {drop: data.payment.callback_url}, partitions: 1}\n")
		r := d.Start()
		send := func(body string) { r.Expect(bridge.Published, "yuno", body) }
		r.Expect(bridge.Published, "hangs", servers.StartYuno(t).Transact("elsewhere", step("e", "PURCHASE", "PENDING", 100)))
		send(yuno.Transact("waiting", step("w", "PURCHASE", "PENDING", 100)))
		send(yuno.Transact("stuck", step("s", "PURCHASE", "PENDING", 100)))
		yuno.Transact("stuck", step("s", "PURCHASE", "SUCCEEDED", 100))
		send(yuno.Transact("gap", step("g", "PURCHASE", "SUCCEEDED", 100)))
		yuno.Transact("gap", step("g1", "REFUND", "SUCCEEDED", 10))
		send(yuno.Transact("gap", step("g2", "REFUND", "SUCCEEDED", 20)))
		yuno.Transact("unseen", step("u", "PURCHASE", "SUCCEEDED", 100))
		yuno.Transact("unseen", step("u1", "REFUND", "SUCCEEDED", 100))
		old := step("o", "PURCHASE", "SUCCEEDED", 100)
		old.UpdatedAt = servers.YunoTime(time.Now().Add(-time.Hour))
		yuno.Transact("before-hookbus", old)
		tie := step("t", "PURCHASE", "DECLINED", 100)
		tie.UpdatedAt = servers.YunoTime(time.Now())
		send(yuno.Transact("tied", tie))
		tie.Status = "SUCCEEDED"
		send(yuno.Transact("tied", tie))
		for _, status := range []string{"ACTIVE", "PAUSED"} {
			resource := fmt.Sprintf(`{"id":"sub","status":%q,"updated_at":%q}`, status, tie.UpdatedAt)
			yuno.Set("/v1/subscriptions/sub", resource)
			send(`{"type_event":"subscription.pause","data":{"subscription":` + resource + "}}")
		}

		sync := d.Sync(database)
		awaitPayment(d, database, "stuck", "paid 100.00 0.00")
		awaitPayment(d, database, "unseen", "refunded 100.00 100.00")
		awaitPayment(d, database, "tied", "paid 100.00 0.00")
		awaitMetric(sync, fmt.Sprintf(missedMetric, "yuno"), 4)
		awaitMore(sync, fmt.Sprintf(taskMetric, "revoked", "refused", "check"), 1)
		awaitMore(sync, fmt.Sprintf(taskMetric, "yuno", "ok", "list"), 2)
		gap := awaitPayment(d, database, "gap", "partially_refunded 100.00 30.00")
		require.False(t, gap.Incomplete)
		require.Len(t, gap.Transactions, 3)
		settled := awaitFromAPI(d, "rest", 1)[0]
		require.Equal(t, "yuno.subscription.fetched sub PAUSED", fmt.Sprint(settled.Type, " ", settled.Subject, " ", settled.Status))
		require.True(t, d.Events("rest")[0].Before(&settled))
		for _, e := range awaitFromAPI(d, "safe", 5) {
			require.NotContains(t, string(e.Data), "payer@example.com")
		}
		require.NotContains(t, sync.Log(), "private")

		backfill := []string{"backfill", "--endpoint", "yuno", "--since", "2d", "--database", database}
		require.Contains(t, d.Must(backfill...), "found 1 missing")
		require.Contains(t, d.Must(append(backfill, "--execute")...), "published 1,")
		require.Contains(t, d.Must(append(backfill, "--execute")...), "published 0,")
		awaitPayment(d, database, "before-hookbus", "paid 100.00 0.00")
	})
}

// stripeEvents is Stripe's list, in pages of two.
type stripeEvents struct {
	sync.Mutex
	all []map[string]any
}

func (s *stripeEvents) add(kind, subject string, at time.Time) string {
	s.Lock()
	defer s.Unlock()
	event := map[string]any{"id": "evt_" + subject, "type": kind, "created": at.Unix(), "data": map[string]any{"object": map[string]any{"id": subject}}}
	s.all = slices.Insert(s.all, 0, event)
	text, _ := json.Marshal(event)
	return string(text)
}

func (s *stripeEvents) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	if strings.HasPrefix(r.URL.Path, "/v1/payment_intents/") {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	if id, isRefund := strings.CutPrefix(r.URL.Path, "/v1/refunds/"); isRefund {
		fmt.Fprintf(w, `{"id":%q,"status":"succeeded","amount":500,"currency":"eur","payment_intent":"pi_thin"}`, id)
		return
	}
	query := r.URL.Query()
	page := s.all[1+slices.IndexFunc(s.all, func(e map[string]any) bool { return e["id"] == query.Get("starting_after") }):]
	page = slices.DeleteFunc(append([]map[string]any{}, page...), func(e map[string]any) bool {
		return fmt.Sprint(e["created"]) < query.Get("created[gte]") || fmt.Sprint(e["created"]) > query.Get("created[lte]")
	})
	_ = json.NewEncoder(w).Encode(map[string]any{"data": page[:min(2, len(page))], "has_more": len(page) > 2})
}

func TestListingGoesOnFromItsPlaceAndPublishesOnlyWhatTheTopicLacks(t *testing.T) {
	t.Parallel()
	stripe, database := new(stripeEvents), servers.Get(t).Database(t)
	server := httptest.NewServer(stripe)
	t.Cleanup(server.Close)
	d := asking(t, [3]string{"stripe", "stripe", fmt.Sprintf("{url: %q, key: sk_1, rate: 200}", server.URL)})
	d.Write("topics.yaml", stripeTopics)
	stripe.add("invoice.paid", "before-hookbus", time.Now().Add(-time.Hour))
	r := d.Start()
	r.Expect(bridge.Published, "stripe", stripe.add("invoice.paid", "came", time.Now()))
	r.Expect(bridge.Published, "stripe", `{"id":"evt_thin","type":"v1.refund.updated","created":"2026-03-01T10:00:00Z","related_object":{"id":"re_1"}}`)
	stripe.add("customer.updated", "unsubscribed", time.Now())
	lost := stripe.add("invoice.paid", "lost-0", time.Now())

	// With another namespace, sync finds in Redis none of what the bridge has published.
	text, err := os.ReadFile(d.File)
	require.NoError(t, err)
	forgetful := *d
	forgetful.File = d.Write("forgetful.yaml", strings.Replace(string(text), "lease: 31s", "lease: 31s\n    namespace: forgetful", 1))
	syncs := [...]*harness.Replica{forgetful.Sync(database), forgetful.Sync(database)}
	awaitFromAPI(d, "all", 2)
	require.Equal(t, "5.00", string(awaitStripeRefund(d, database)))
	for _, s := range syncs {
		require.Zero(t, s.Process.Stop(syscall.SIGTERM))
	}
	for i := range 5 {
		stripe.add("invoice.paid", fmt.Sprint("lost-", i+1), time.Now())
	}
	time.Sleep(2 * time.Second) // They are now older than what a listing without a place would reach by its overlap.
	sync := d.Sync(database)
	awaitMetric(sync, fmt.Sprintf(missedMetric, "stripe"), 5)
	awaitMore(sync, fmt.Sprintf(taskMetric, "stripe", "ok", "list"), 2)
	var subjects []string
	for _, e := range fromAPI(d, "all") {
		if !e.Fetched() {
			subjects = append(subjects, e.Subject)
		}
	}
	require.Equal(t, []string{"lost-0", "lost-1", "lost-2", "lost-3", "lost-4", "lost-5"}, subjects)
	require.Equal(t, fromAPI(d, "all")[slices.IndexFunc(fromAPI(d, "all"), func(e schema.Event) bool { return e.Subject == "lost-0" })].ID, r.Post("stripe", lost).ID)

	backfill := []string{"backfill", "--endpoint", "stripe", "--since", "3d"}
	require.Contains(t, d.Must(backfill...), "before-hookbus")
	require.Len(t, fromAPI(d, "all"), 7)
	require.Contains(t, d.Must(append(backfill, "--execute")...), "published 1,")
	require.Contains(t, d.Must(append(backfill, "--execute")...), "published 0,")
	require.Contains(t, d.Must(append(backfill, "--type", "customer", "--json")...), `"subject":"unsubscribed"`)
	notices := d.Run("backfill", "--endpoint", "stripe", "--since", "60d", "--type", "cutsomer").Stderr
	require.Contains(t, notices, "stripe keeps its events for no longer")
	require.Contains(t, notices, "cutsomer")

	// sync follows a change of the topics, as the bridge does.
	d.Write("topics.yaml", strings.Replace(stripeTopics, "[stripe.other],", "[stripe.other], redact: {preset: minimal},", 1))
	sync.AwaitLog("configuration reloaded")
	stripe.add("invoice.paid", "after-the-reload", time.Now())
	require.True(t, awaitFromAPI(d, "all", 9)[8].Redacted)
}

func awaitStripeRefund(d *harness.Deployment, database string) (refunded schema.Amount) {
	require.Eventually(d.T, func() bool {
		refunded = d.Payments(database, "re_1")["stripe/live/pi_thin"].Refunded
		return refunded != ""
	}, harness.Patience, 10*harness.Tick)
	return refunded
}

func TestEachPayleadHintIsFetchedAndOnlyAChangeIsPublished(t *testing.T) {
	t.Parallel()
	var status atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/consumers/c 1/rewards/r1 token", r.URL.Path+" "+r.Header.Get("X-Token"))
		fmt.Fprintf(w, `{"status":%q,"iban":"FR76"}`, status.Load())
	}))
	t.Cleanup(server.Close)
	d := asking(t, [3]string{"paylead", "paylead", fmt.Sprintf(`{url: "%s/consumers/{consumer}/rewards/{id}", headers: {X-Token: token}}`, server.URL)})
	d.Write("topics.yaml", harness.FewTopics+"  - {name: safe, families: [paylead.other], redact: {drop: user_id}, partitions: 1}\n")
	r, sync := d.Start(), d.Sync(servers.Get(t).Database(t))
	for i, hint := range [][2]string{{"CREATED", "open"}, {"VALIDATED", "open"}, {"PAID_IN", "held"}, {"PAID_OUT", "open"}} {
		status.Store(hint[1])
		r.Expect(bridge.Published, "paylead", fmt.Sprintf(`{"event_type":"REWARD_%s","resource_id":"r1","consumer_id":"c 1"}`, hint[0]))
		awaitMetric(sync, fmt.Sprintf(taskMetric, "paylead", "ok", "fetch"), float64(i+1))
	}
	for i, e := range awaitFromAPI(d, "rest", 3) {
		require.Equal(t, "paylead.reward.fetched", e.Type)
		require.JSONEq(t, fmt.Sprintf(`{"event_type":"REWARD_FETCHED","resource_id":"r1","consumer_id":"c 1","resource":{"status":%q,"iban":"FR76"}}`,
			[]string{"open", "held", "open"}[i]), string(e.Data))
	}
	require.NotContains(t, string(awaitFromAPI(d, "safe", 3)[0].Data), "FR76")
	require.Zero(t, sync.Metric(fmt.Sprintf(missedMetric, "paylead")))
}

func TestCheckTriesEachKeyAndTheBridgeReadsNone(t *testing.T) {
	t.Parallel()
	yuno := servers.StartYuno(t)
	d := asking(t, [3]string{"right", "yuno", yuno.API}, [3]string{"wrong", "yuno", strings.Replace(yuno.API, "private", "old", 1)})
	out := d.Run("check")
	require.Contains(t, out.Stdout, "right: yuno takes the key")
	require.Contains(t, out.Stdout, "wrong: the provider's API answered 401; check the key")
	require.Contains(t, out.Stderr, "the check failed")

	d = asking(t, [3]string{"yuno", "yuno", strings.Replace(yuno.API, "private", `"${UNSET_API_SECRET}"`, 1)})
	d.Start().Expect(bridge.Published, "yuno", harness.Payment("p"))
	require.Contains(t, d.Must("check"), "no key was tried")
	require.Contains(t, d.Run("sync", "--database", servers.SQLite(t)).Stderr, "UNSET_API_SECRET is not set")
}
