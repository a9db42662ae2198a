package payment

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/hookbus/hookbus/schema"
)

// byTime is a total order of events. Where their times tie, a final result is later than
// a pending one. Where their stages do too, so is one that undoes the other.
func byTime(a, b *Report) int {
	return cmp.Or(
		a.Time.Compare(b.Time), compareBools(final(a), final(b)), cmp.Compare(stage(a), stage(b)),
		compareBools(undoes(a.Result), undoes(b.Result)),
		compareAmounts(a.TransactionAmount, b.TransactionAmount), compareAmounts(a.Amount, b.Amount), cmp.Compare(a.ID, b.ID),
		compareBools(!a.Redacted, !b.Redacted),
	)
}

func final(e *Report) bool { return e.Result != "" && e.Result != schema.ResultPending }

// stage puts last an event that has none because it may have taken its resource back.
func stage(e *Report) int32 {
	if e.Stage == 0 && undoes(e.Result) {
		return math.MaxInt32
	}
	return e.Stage
}

// undoes reports whether a result is one that can follow another final one.
func undoes(r schema.Result) bool { return r == schema.ResultFailed || r == schema.ResultWon }

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// ledger is a payment's transactions.
type ledger []Transaction

// rowKey is what all reports of one transaction share.
type rowKey struct {
	action schema.Action
	id     string
}

// newLedger takes events that are sorted byTime.
func newLedger(events []*Report) (rows ledger) {
	places, named := map[rowKey]int{}, map[schema.Action]bool{}
	for _, e := range events {
		place, known := places[rowKey{e.Action, e.TransactionID}]
		switch {
		case known:
			rows[place].update(e)
		case e.Action != "" && e.Result != "":
			row := Transaction{Action: e.Action, ID: e.TransactionID}
			row.update(e)
			places[rowKey{e.Action, e.TransactionID}], rows = len(rows), append(rows, row)
			named[e.Action] = named[e.Action] || e.TransactionID != ""
		}
	}
	// A report that does not name its action is one more report of those that others name.
	rows = slices.DeleteFunc(rows, func(row Transaction) bool { return row.ID == "" && named[row.Action] })
	slices.SortStableFunc(rows, func(a, b Transaction) int { return a.Time.Compare(b.Time) })
	return rows
}

func (t *Transaction) update(e *Report) {
	if t.unread = e.Result == ""; t.unread {
		return
	}
	if t.Result != e.Result {
		t.Result, t.Time, t.stateless = e.Result, e.Time.UTC(), true
	}
	t.stateless = t.stateless && e.Stateless
	if e.TransactionAmount != "" {
		t.Amount, t.Currency = e.TransactionAmount, e.Currency
	}
}

// where returns the rows with an action and, if any are given, one of some results.
func (l ledger) where(action schema.Action, results ...schema.Result) ledger {
	return slices.DeleteFunc(slices.Clone(l), func(row Transaction) bool {
		return row.Action != action || len(results) > 0 && !slices.Contains(results, row.Result)
	})
}

// Tied reports whether a transaction's last reports have final results that differ, and nothing
// says which came later. Fold then takes the one that undoes the other, which may be wrong.
func (h History) Tied() bool {
	if len(h.Reports) < 2 {
		return false
	}
	last, tied := map[rowKey]*Report{}, map[rowKey]bool{}
	for _, e := range slices.SortedFunc(slices.Values(h.Reports), byTime) {
		if !final(e) {
			continue
		}
		key := rowKey{e.Action, e.TransactionID}
		before := last[key]
		unordered := before != nil && before.position().Compare(e.position()) == schema.OrderUnknown
		last[key], tied[key] = e, unordered && (tied[key] || before.Result != e.Result)
	}
	return slices.Contains(slices.Collect(maps.Values(tied)), true)
}

func (r *Report) position() schema.Position { return schema.Position{Time: r.Time, Stage: r.Stage} }
