package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema/payment"
)

// transact delivers a transaction of a Yuno payment of 100.00 that happened some time ago.
func transact(r *harness.Replica, id, kind, status, amount string, ago time.Duration) {
	r.T.Helper()
	r.Expect(bridge.Published, "yuno", fmt.Sprintf(`{"type":"payment","type_event":"payment.%s","data":{"payment":{"id":%q,"status":%q,
		"updated_at":%q,"amount":{"currency":"EUR","value":100},"customer_payer":{"email":"payer@example.com"},
		"transactions":{"id":"%[2]s-%[1]s","type":%[5]q,"status":%[3]q,"amount":%[6]s}}}}`,
		strings.ToLower(kind), id, status, time.Now().Add(-ago).UTC().Format(time.RFC3339Nano), kind, amount))
}

// awaitPayment waits until a payment has a state and sums, in the table and as the topic's last record, and returns it.
func awaitPayment(d *harness.Deployment, database, id, want string) (row payment.Change) {
	d.T.Helper()
	key := "yuno/live/" + id
	require.EventuallyWithT(d.T, func(t *assert.CollectT) {
		row = d.Payments(database, id)[key]
		require.Equal(t, want, fmt.Sprintf("%s %s %s", row.State, row.Captured, row.Refunded))
		changes := d.Changes()[key]
		require.NotEmpty(t, changes)
		last := changes[len(changes)-1]
		require.Equal(t, []any{row.Version, row.State, row.Changed}, []any{last.Version, last.State, last.Changed})
	}, harness.Patience, 10*harness.Tick)
	return row
}

func TestSyncKeepsTheTableAndTheTopicAndBuildsTheTableAgain(t *testing.T) {
	t.Parallel()
	servers.EachDatabase(t, func(t *testing.T, create func(testing.TB) string) {
		d, database := harness.New(t, "{}"), create(t)
		d.Write("topics.yaml", harness.FewTopics+"  - {name: safe, families: [yuno.payment], redact: {preset: minimal}, partitions: 1}\npayments: {partitions: 2}\n")
		r := d.Start()
		transact(r, "old", "REFUND", "SUCCEEDED", "30", time.Hour)
		servers.Write(t, d.Kafka, d.Prefix+"safe", kafkago.Message{Key: []byte("old"), Value: []byte("not an envelope")})
		transact(r, "old", "PURCHASE", "SUCCEEDED", "100", 2*time.Hour)
		transact(r, "stuck", "PURCHASE", "PENDING", "100", time.Hour)
		sync := d.Sync(database, "--topic", "safe")
		old := awaitPayment(d, database, "old", "partially_refunded 100.00 30.00")
		require.NoError(t, sync.Process.Await(servers.Ready(sync.Admin)))
		awaitMetric(sync, `hookbus_sync_overdue_payments{provider="yuno"}`, 1)
		require.Equal(t, []float64{1, 1}, []float64{sync.Metric(`hookbus_sync_records_total{outcome="unusable"}`), sync.Metric(`hookbus_sync_payments{provider="yuno",state="pending"}`)})
		require.InDelta(t, 3600, sync.Metric(`hookbus_sync_oldest_overdue_seconds{provider="yuno"}`), 300)
		require.Contains(t, sync.Log(), "a record is left out")
		require.Contains(t, d.Must("payments", "--database", database, "--state", "Pending", "--older-than", "30m"), "stuck")
		require.NotContains(t, d.Must("tail", "--since", "earliest", "--follow=false"), "hookbus.payment.changed")
		changes := d.Must("tail", "--topic", "payments", "--since", "earliest", "--follow=false", "--json")
		require.Contains(t, changes, "hookbus.payment.changed")
		require.NotContains(t, changes, "payer@example.com")
		require.Contains(t, d.Must("check", "--sync", "--database", database), "take writes")

		// The payment's events expire, the database is lost, and a dispute comes.
		require.Zero(t, sync.Process.Stop(syscall.SIGTERM))
		client, err := d.Kafka.NewClient("test")
		require.NoError(t, err)
		defer client.Close()
		ends, err := kadm.NewClient(client).ListEndOffsets(t.Context(), d.Prefix+"safe")
		require.NoError(t, err)
		_, err = kadm.NewClient(client).DeleteRecords(t.Context(), ends.Offsets())
		require.NoError(t, err)
		transact(r, "old", "CHARGEBACK", "PENDING", "70", 0)
		database = create(t)
		d.Sync(database, "--topic", "safe")
		disputed := awaitPayment(d, database, "old", "disputed 100.00 30.00")
		require.Equal(t, []any{old.Version + 1, payment.PartiallyRefunded, false}, []any{disputed.Version, disputed.Previous, disputed.Incomplete})
		require.Len(t, d.Changes()["yuno/live/stuck"], 1)

		// A process that was frozen writes an old version last, which compaction would keep.
		for _, record := range servers.Records(t, d.Kafka, d.Prefix+harness.PaymentsTopic) {
			if strings.Contains(string(record.Value), `"key":"yuno/live/old","version":1,`) {
				servers.Write(t, d.Kafka, d.Prefix+harness.PaymentsTopic, kafkago.Message{Key: record.Key, Value: record.Value})
			}
		}
		require.Equal(t, disputed, awaitPayment(d, database, "old", "disputed 100.00 30.00"))
		require.Len(t, d.Changes()["yuno/live/old"], int(disputed.Version)+2)
	})
}

func TestSyncFillsATopicThatWasDeletedAndRefusesAnotherDeploymentsDatabase(t *testing.T) {
	t.Parallel()
	d, database := harness.New(t, "{}"), servers.Get(t).Database(t)
	transact(d.Start(), "p", "PURCHASE", "SUCCEEDED", "100", 0)
	sync := d.Sync(database)
	paid := awaitPayment(d, database, "p", "paid 100.00 0.00")
	servers.DeleteTopics(d.Kafka, d.Prefix+harness.PaymentsTopic)
	awaitMetric(sync, "hookbus_sync_changes_total", 2)
	require.Equal(t, paid, awaitPayment(d, database, "p", "paid 100.00 0.00"))
	require.Zero(t, sync.Process.Stop(syscall.SIGTERM))

	other := harness.New(t, "{}")
	refused := other.Run("sync", "--database", database)
	require.Equal(t, 1, refused.Code)
	require.Contains(t, refused.Stderr, "give each deployment its own database")
	require.Contains(t, other.Run("check", "--sync", "--database", database).Stdout, "give each deployment its own database")
	require.Empty(t, other.Changes())
	other.Sync(database, "--take-over")
	require.Equal(t, paid, awaitPayment(other, database, "p", "paid 100.00 0.00"))
}

func TestSyncWaitsForPostgreSQLAndMakesUpForWhatItLost(t *testing.T) {
	t.Parallel()
	bed := servers.Get(t)
	d, database := harness.New(t, "{}"), bed.Postgres(t)
	address, err := url.Parse(database)
	require.NoError(t, err)
	name := address.Path[1:]
	disconnect := []string{"ALTER DATABASE " + name + " ALLOW_CONNECTIONS false", "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '" + name + "'"}
	on := func(statements ...string) {
		require.NoError(t, servers.Exec(t.Context(), bed.PostgresURL, statements...))
	}
	t.Cleanup(func() {
		_ = servers.Exec(context.Background(), bed.PostgresURL, "DROP DATABASE IF EXISTS "+name+"_backup")
	})

	r, first, _ := d.Start(), d.Sync(database), d.Sync(database)
	transact(r, "p", "PURCHASE", "SUCCEEDED", "100", time.Hour)
	awaitPayment(d, database, "p", "paid 100.00 0.00")
	on(disconnect...)
	transact(r, "p", "REFUND", "SUCCEEDED", "30", time.Minute)
	first.AwaitLog("the database does not answer; events wait in Kafka")
	status, _ := first.Get("/readyz")
	require.Equal(t, 503, status)
	on("CREATE DATABASE "+name+"_backup TEMPLATE "+name, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true")
	awaitPayment(d, database, "p", "partially_refunded 100.00 30.00")

	// This one changes no payment, so only the family topic has it.
	r.Expect(bridge.Published, "yuno", `{"type":"payment","type_event":"payment.split_update","data":{"payment":{"id":"p","transactions":{"id":"split"}}}}`)
	hasSplit := func() bool { return len(d.Payments(database, "split")) == 1 }
	require.Eventually(t, hasSplit, harness.Patience, 10*harness.Tick)
	refunded := awaitPayment(d, database, "p", "partially_refunded 100.00 30.00")
	on(append(disconnect, "DROP DATABASE "+name+" WITH (FORCE)", "ALTER DATABASE "+name+"_backup RENAME TO "+name)...)
	require.Eventually(t, hasSplit, harness.Patience, 10*harness.Tick)
	require.Equal(t, refunded, awaitPayment(d, database, "p", "partially_refunded 100.00 30.00"))
}

func TestTheManualsRightsAndQueriesWorkOnPostgreSQL(t *testing.T) {
	t.Parallel()
	bed := servers.Get(t)
	user := servers.Unique()
	t.Cleanup(func() {
		_ = servers.Exec(context.Background(), bed.PostgresURL, "DROP ROLE "+user+"_sync, "+user+"_reader")
	})
	d, owner := harness.New(t, "{}"), bed.Postgres(t)
	manual, err := os.ReadFile(filepath.Join(servers.Root(), "docs", "sync.md"))
	require.NoError(t, err)
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		blocks = append(blocks, strings.ReplaceAll(match[1], "hookbus_", user+"_"))
	}
	queries, rights := blocks[:len(blocks)-1], blocks[len(blocks)-1]
	require.NoError(t, servers.Exec(t.Context(), owner, rights))
	as := func(role string) string {
		address, err := url.Parse(owner)
		require.NoError(t, err)
		address.User = url.UserPassword(user+role, "…")
		return address.String()
	}
	require.Contains(t, d.Run("sync", "--database", as("_reader")).Stderr, "the user needs USAGE and CREATE on the schema")

	r, yesterday := d.Start(), 24*time.Hour
	transact(r, "a", "PURCHASE", "SUCCEEDED", "0.10", yesterday)
	transact(r, "b", "PURCHASE", "SUCCEEDED", "0.20", yesterday)
	transact(r, "b", "CHARGEBACK", "PENDING", "0.15", 0)
	transact(r, "c", "PURCHASE", "PENDING", "100", yesterday)
	transact(r, "a", "REFUND", "SUCCEEDED", "0.05", yesterday)
	d.Sync(as("_sync"))
	for id, want := range map[string]string{"a": "partially_refunded 0.10 0.05", "b": "disputed 0.20 0.00", "c": "pending 0.00 0.00"} {
		awaitPayment(d, as("_reader"), id, want)
	}
	pool, err := sql.Open("pgx", as("_reader"))
	require.NoError(t, err)
	defer pool.Close()
	var answers []string
	for _, query := range queries {
		var answer string
		require.NoError(t, pool.QueryRowContext(t.Context(), "SELECT string_agg(q::text, ' ') FROM ("+strings.TrimSuffix(strings.TrimSpace(query), ";")+") AS q").Scan(&answer))
		answers = append(answers, answer)
	}
	require.Equal(t, []string{"(yuno,EUR,capture,2,0.30) (yuno,EUR,refund,1,0.05)", "(yuno,b,,0.15,EUR)", "(yuno,c,)"}, answers)
}

func TestDevKeepsPaymentsWithNoSetUpAndForwardsTheirChangesWhenAsked(t *testing.T) {
	t.Parallel()
	s, listen, admin := newService(t, func(string) int { return http.StatusOK }), servers.FreeAddress(), servers.FreeAddress()
	dev := servers.StartProcess(t, nil, servers.Hookbus(t), "dev", "--listen", listen, "--admin-listen", admin,
		"--kafka-listen", servers.FreeAddress(), "--data-dir", t.TempDir(), "--forward", s.URL, "--topic", "payments")
	require.NoError(t, dev.Await(servers.Ready(admin)))
	require.Zero(t, harness.Command(t, t.TempDir(), "send", "yuno", "--scenario", "refund", "--id", "pay-1", "--url", "http://"+listen).Code)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		require.Regexp(c, `yuno +pay-1 +partially_refunded +1249.90 +1249.90 +624.95 +MXN`, harness.Command(t, t.TempDir(), "payments", "--admin-listen", admin).Stdout)
		require.Contains(c, s.Finished(), "pay-1 partially_refunded")
	}, harness.Patience, 5*harness.Tick)
	require.NotContains(t, s.Finished(), "pay-1 SUCCEEDED")
	require.Zero(t, dev.Stop(os.Interrupt))
}

func TestSyncPublishesEveryChangeAfterABackupIsRestoredUnderItsConnections(t *testing.T) {
	t.Parallel()
	d, database := harness.New(t, "{}"), servers.Get(t).Postgres(t)
	r := d.Start()
	d.Sync(database)
	transact(r, "first", "PURCHASE", "SUCCEEDED", "100", time.Hour)
	awaitPayment(d, database, "first", "paid 100.00 0.00")
	backup, restore := "BEGIN ISOLATION LEVEL REPEATABLE READ;", "SELECT setval('hookbus_outbox_id_seq', 1);"
	for _, table := range strings.Fields("hookbus_topic hookbus_offsets hookbus_outbox hookbus_reports payments transactions") {
		backup += fmt.Sprintf("CREATE TABLE old_%s AS TABLE %[1]s;", table)
		restore += fmt.Sprintf("DELETE FROM %s; INSERT INTO %[1]s OVERRIDING SYSTEM VALUE TABLE old_%[1]s;", table)
	}
	require.NoError(t, servers.Exec(t.Context(), database, backup+"COMMIT"))
	for _, id := range []string{"second", "third"} {
		transact(r, id, "PURCHASE", "SUCCEEDED", "100", time.Hour)
		awaitPayment(d, database, id, "paid 100.00 0.00")
	}

	require.NoError(t, servers.Exec(t.Context(), database, restore))
	transact(r, "second", "REFUND", "SUCCEEDED", "30", 0)
	awaitPayment(d, database, "second", "partially_refunded 100.00 30.00")
	require.Len(t, d.Changes()["yuno/live/second"], 2, "no version may be made from the tables as they fell back")

	defer d.Configure("{}")
	d.Configure("endpoints: [{name: yuno, provider: yuno, hmac: {secrets: '${NOT_SET}'}}]")
	require.Contains(t, d.Must("lag"), "hookbus-sync")
	require.Contains(t, d.Must("payments", "yuno/live/third", "--database", database), "third is paid")
}
