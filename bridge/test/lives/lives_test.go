package lives

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/test/contract"
	"github.com/hookbus/hookbus/bridge/test/property"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

// told is an event, as it is in a whole topic and in a minimal one, and the step that it reports.
type told struct {
	step
	whole, minimal schema.Event
}

// eachLife checks a property of the lives of each provider's payments.
func eachLife(t *testing.T, check func(t *rapid.T, truth payment.Payment, events []told)) {
	for name, teller := range tellers {
		t.Run(name, func(t *testing.T) {
			endpoint := redacting(t, strings.Fields(name)[0])
			property.Check(t, func(t *rapid.T) {
				life := drawLife(t, teller.abilities)
				var events []told
				for _, s := range life.steps {
					for _, request := range teller.tell(s) {
						e := endpoint.Events(request)[0]
						require.Empty(t, e.Reason, "%s", request.Body)
						events = append(events, told{s, e.Event, *e.Copy(0)})
					}
				}
				if name == "gocardless" {
					life.truth = payment.Payment{State: life.truth.State}
				}
				check(t, life.truth, events)
			})
		})
	}
}

func redacting(t *testing.T, name string) *bridge.Endpoint {
	p, err := registry.BuiltIn.Named(name)
	require.NoError(t, err)
	filter := new(jsonpass.Filter)
	filter.KeepMarked()
	for _, path := range p.Minimal {
		filter.KeepScalar(path)
	}
	return &bridge.Endpoint{Name: name, Provider: p, Families: map[string][]bridge.Route{"other": {{Redact: filter}}}}
}

func wholes(events []told) (all []schema.Event) {
	for _, e := range events {
		all = append(all, e.whole)
	}
	return all
}

func sums(p payment.Payment) payment.Payment {
	return payment.Payment{State: p.State, Captured: p.Captured, Refunded: p.Refunded, Disputed: p.Disputed, ChargedBack: p.ChargedBack, Incomplete: p.Incomplete}
}

func TestAnyOrderAndAnyCopiesFoldToTheTruth(t *testing.T) {
	eachLife(t, func(t *rapid.T, truth payment.Payment, events []told) {
		inOrder := payment.Fold(wholes(events)...)
		require.Len(t, inOrder, 1)
		require.Equal(t, truth, sums(inOrder[0]), "%+v", inOrder[0].Transactions)
		require.Equal(t, "P", inOrder[0].PaymentID)

		copies := rapid.SliceOfN(rapid.SampledFrom(events), 0, 5).Draw(t, "copies")
		require.Equal(t, inOrder, payment.Fold(wholes(rapid.Permutation(slices.Concat(events, copies)).Draw(t, "order"))...))
	})
}

// This is the ledger that the docs describe, which knows nothing of totals.
func TestALedgerOfTransactionsComesToTheSameSums(t *testing.T) {
	eachLife(t, func(t *rapid.T, truth payment.Payment, events []told) {
		rows := map[[2]string]schema.Event{}
		for _, e := range wholes(events) {
			if e.Result != "" {
				rows[[2]string{string(e.Action), e.TransactionID}] = e
			}
		}
		for action, want := range map[schema.Action]schema.Amount{schema.ActionCapture: truth.Captured, schema.ActionRefund: truth.Refunded} {
			sum := new(big.Rat)
			for _, e := range rows {
				if e.Action == action && e.Result == schema.ResultSucceeded && e.TransactionAmount != "" {
					sum.Add(sum, e.TransactionAmount.Rat())
				}
			}
			require.Equal(t, string(cmp.Or(want, "0.00")), sum.FloatString(2), action)
		}
	})
}

func TestWithEventsMissingNoUnconfirmedMoneyIsClaimed(t *testing.T) {
	eachLife(t, func(t *rapid.T, _ payment.Payment, events []told) {
		events = slices.DeleteFunc(events, func(told) bool { return rapid.Bool().Draw(t, "missing") })
		confirmed, most := map[string]int{}, map[byte]int{}
		for _, e := range events {
			for id, amount := range e.settled {
				total := map[byte]schema.Amount{'C': e.whole.TotalCaptured, 'R': e.whole.TotalRefunded}[id[0]]
				reportsIt := id == e.id || id[0] == 'C' && e.whole.Action == schema.ActionCapture
				if total != "" || reportsIt && e.whole.Result == schema.ResultSucceeded {
					confirmed[id] = amount
				}
			}
		}
		for id := range maps.Keys(confirmed) {
			most[id[0]] += confirmed[id]
		}
		for _, p := range payment.Fold(wholes(events)...) {
			if p.Currency != "" {
				require.LessOrEqual(t, p.Captured.Rat().Cmp(euros(most['C']).Rat()), 0, "captured %s", p.Captured)
				require.LessOrEqual(t, p.Refunded.Rat().Cmp(euros(most['R']).Rat()), 0, "refunded %s", p.Refunded)
				require.True(t, p.Incomplete || p.Refunded == "0.00" || p.Captured != "0.00", "a refund with no capture")
			}
		}
	})
}

func TestAMinimalCopyMeansTheSameAndSoDoesItsData(t *testing.T) {
	eachLife(t, func(t *rapid.T, _ payment.Payment, events []told) {
		e := rapid.SampledFrom(events).Draw(t, "event")
		require.NoError(t, contract.Validate(e.whole.AppendJSON(nil)))
		p, err := registry.BuiltIn.Named(e.whole.Provider)
		require.NoError(t, err)
		reparsed, err := bridge.Endpoints{p.Name: {Name: p.Name, Provider: p}}.Reparse(&e.minimal)
		require.NoError(t, err)
		for _, other := range []schema.Event{e.minimal, reparsed} {
			other.Data, other.Redacted = e.whole.Data, false
			require.Equal(t, e.whole, other)
		}
	})
}
