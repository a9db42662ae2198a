package faults

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

// syncs are two `hookbus sync` and their PostgreSQL, which the first reaches through a relay.
type syncs struct {
	postgres   *servers.Process
	database   string
	toPostgres *servers.Relay
	syncers    [2]*harness.Replica
}

func (w *world) startSyncs() {
	address := servers.FreeAddress()
	w.postgres, w.database = servers.StartPostgres(w.t, address)
	var err error
	w.toPostgres, err = servers.NewRelay(address)
	require.NoError(w.t, err)
	w.t.Cleanup(w.toPostgres.Close)
	for i, database := range []string{strings.Replace(w.database, address, w.toPostgres.Addresses[0], 1), w.database} {
		w.syncers[i] = w.deployment.Sync(database)
	}
	for _, s := range w.syncers {
		require.NoError(w.t, s.Process.Await(servers.Ready(s.Admin)))
	}
}

var syncFaults = []fault{
	{"kill -9 of a sync process", onSync, func(w *world, _ *round, pick int) func() {
		p := w.syncers[pick%2].Process
		kill(p)
		return func() { w.restart(p) }
	}, seamless},
	{"sync process frozen", onSync, func(w *world, _ *round, pick int) func() {
		freeze(sessionTimeout+3*time.Second, w.syncers[pick%2].Process)
		return nil
	}, seamless},
	{"sync process cut off from PostgreSQL", onSync, func(w *world, _ *round, _ int) func() {
		defer w.toPostgres.Stall()()
		time.Sleep(17 * time.Second) // It is longer than a transaction may be.
		return nil
	}, seamless},
	{"PostgreSQL killed", onSync, func(w *world, _ *round, _ int) func() {
		w.signalPostgres(syscall.SIGKILL)
		kill(w.postgres)
		w.restartPostgres()
		return nil
	}, seamless},
	{"PostgreSQL frozen", onSync, func(w *world, _ *round, _ int) func() {
		w.signalPostgres(syscall.SIGSTOP)
		time.Sleep(3 * time.Second)
		w.signalPostgres(syscall.SIGCONT)
		return nil
	}, seamless},
	{"PostgreSQL restarted without its data", onSync, func(w *world, _ *round, _ int) func() {
		w.postgres.Stop(syscall.SIGINT)
		require.NoError(w.t, os.RemoveAll(w.postgres.Argv[2]))
		w.restartPostgres()
		return nil
	}, seamless},
}

// signalPostgres signals the server and then its children, which each have a process group of their own.
func (w *world) signalPostgres(signal syscall.Signal) {
	w.postgres.Signal(syscall.SIGSTOP) // It must start no more of them.
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", w.postgres.PID()))
	require.NoError(w.t, err)
	for child := range strings.FieldsSeq(string(children)) {
		pid, _ := strconv.Atoi(child)
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Signal(signal) // It may have ended.
		}
	}
	w.postgres.Signal(signal)
}

// restartPostgres tries again while the last run's processes are still ending, as the server then refuses to start.
func (w *world) restartPostgres() {
	w.await("PostgreSQL", func() bool {
		return w.postgres.Start() == nil && w.postgres.Await(func() error { return servers.Exec(w.t.Context(), w.database, "SELECT 1") }) == nil
	})
}

// account is a payment in a provider's own books.
type account struct{ captures, refunds int }

// The samples' amounts, in cents.
const purchaseCents, refundCents = 124990, 62495

// String is what sync must make of it.
func (a account) String() string {
	state := payment.Paid
	if a.refunds > 0 {
		state = payment.PartiallyRefunded
	}
	if a.refunds*refundCents >= max(a.captures, 1)*purchaseCents {
		state = payment.Refunded
	}
	money := func(cents int) schema.Amount { return schema.ParseAmount(strconv.Itoa(cents), 2, "MXN") }
	return fmt.Sprintf("%s %s %s %t", state, money(a.captures*purchaseCents), money(a.refunds*refundCents), a.captures == 0)
}

// auditBooks waits until each of Yuno's payments is, in the table and on the topic, as the provider has it.
func (w *world) auditBooks() {
	var breaches []string
	books := maps.Clone(w.shop.books)
	for id, account := range w.books {
		books[id] = account.String()
	}
	for began := time.Now(); time.Since(began) < maxCatchUp; time.Sleep(time.Second) {
		if breaches = compareBooks(books, w.deployment.Payments(w.database, "--provider", "yuno"), w.deployment.Changes()); breaches == nil {
			break
		}
	}
	for _, breach := range breaches {
		w.expect(false, "%s", breach)
	}
	w.t.Logf("%d payments were compared with the provider's books. Of the shop's %d webhooks, %d were never sent and %d given up on",
		len(books), w.shop.webhooks, w.shop.unsent, w.shop.abandoned.Load())
}

func compareBooks(books map[string]string, rows map[string]payment.Change, topic map[string][]payment.Change) (breaches []string) {
	breach := func(format string, args ...any) { breaches = append(breaches, fmt.Sprintf(format, args...)) }
	if len(rows) != len(books) {
		breach("the table has %d payments, and the provider %d", len(rows), len(books))
	}
	for _, id := range slices.Sorted(maps.Keys(books)) {
		row, changes := rows["yuno/live/"+id], topic["yuno/live/"+id]
		if got := fmt.Sprintf("%s %s %s %t", row.State, row.Captured, row.Refunded, row.Incomplete); got != books[id] {
			breach("%s is %s in the table, and %s at the provider", id, got, books[id])
		} else if len(changes) == 0 || !reflect.DeepEqual(changes[len(changes)-1], row) {
			breach("the topic's last record of %s is not the table's version %d", id, row.Version)
		}
		changes = slices.SortedStableFunc(slices.Values(changes), func(a, b payment.Change) int { return cmp.Compare(a.Version, b.Version) })
		var before payment.Change
		for _, change := range changes {
			follows := change.Version == before.Version+1 && len(change.Transactions) >= len(before.Transactions)
			if !follows && !reflect.DeepEqual(change, before) {
				breach("version %d of %s does not follow from version %d", change.Version, id, before.Version)
			}
			before = change
		}
	}
	return breaches
}

func TestTheAuditOfTheBooksReportsWrongSumsAndLostOrOutdatedChanges(t *testing.T) {
	version := func(number int64, captured schema.Amount, transactions int) payment.Change {
		return payment.Change{Version: number, Payment: payment.Payment{State: payment.Paid, Captured: captured, Refunded: "0.00", Transactions: make([]payment.Transaction, transactions)}}
	}
	first, second := version(1, "1249.90", 1), version(2, "2499.80", 2)
	audit := func(row payment.Change, topic ...payment.Change) string {
		return strings.Join(compareBooks(map[string]string{"p": account{captures: 2}.String()}, map[string]payment.Change{"yuno/live/p": row}, map[string][]payment.Change{"yuno/live/p": topic}), "")
	}
	require.Empty(t, audit(second, first, second, first, second))
	require.Contains(t, audit(first, first), "at the provider")
	require.Contains(t, audit(second, second, first), "last record")
	require.Contains(t, audit(second, second), "does not follow")
	require.Contains(t, audit(second, version(1, "3749.70", 3), second), "does not follow")
}
