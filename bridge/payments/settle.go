package payments

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookbus/hookbus/schema/payment"
)

// settled is what a fold has to tell.
type settled struct {
	// excess has the reports that were refused, as their payments have too many.
	excess []*payment.Report
	// tied has the payments that got a new report, and whose order is unknown.
	tied []payment.History
}

// settle stores reports, folds the payments that they bear on, and puts each that has changed
// in the outbox. Those with the keys in resend go there in any case. It needs the fold lock.
func (s statements) settle(ctx context.Context, incoming []*report, resend []string) (settled, error) {
	known, search := reports{}, newSearch()
	for _, r := range incoming {
		search.ids = append(search.ids, r.ID)
	}
	search.follow(incoming)
	for _, key := range resend {
		search.payment(spell(payment.ParseKey(key)))
	}
	if err := s.related(ctx, search, known); err != nil {
		return settled{}, err
	}
	keys := slices.Clone(resend)
	for _, r := range slices.AppendSeq(slices.Clone(incoming), maps.Values(known)) {
		if r.PaymentID != "" { // It may have been a payment's until now, or be one's from now on.
			keys = append(keys, r.Name(r.PaymentID).Key())
		}
	}
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	old, err := s.readRows(ctx, keys)
	if err != nil {
		return settled{}, err
	}

	known.add(incoming)
	folded, result := known.fold(old)
	var changed []*row
	var outbox [][]string
	for _, key := range keys {
		next, before := folded[key], old[key]
		switch {
		case next == nil:
			continue
		case before == nil || before.digest != next.digest:
			next.follow(before)
			changed = append(changed, next)
		case slices.Contains(resend, key):
			before.Payment, before.Events = next.Payment, next.Events
			next = before
		default:
			continue
		}
		outbox = append(outbox, []string{key, encode(next)})
	}
	if err := s.writeReports(ctx, known); err != nil {
		return settled{}, err
	}
	if err := s.writeRows(ctx, changed); err != nil {
		return settled{}, err
	}
	return result, s.insert(ctx, "hookbus_outbox", columns("key, value"), outbox, "")
}

// fold returns a row for each payment that the reports make, and for each old one that they no longer do.
// It forgets the reports for which a payment has no room.
func (all reports) fold(old map[string]*row) (folded map[string]*row, result settled) {
	folded = map[string]*row{}
	mergedInto := map[string]string{}
	for _, history := range all.group() {
		cut, full := all.bound(&history)
		for _, r := range cut {
			if !all[r.ID].stored {
				delete(all, r.ID)
				result.excess = append(result.excess, r)
			}
		}
		if slices.ContainsFunc(history.Reports, func(r *payment.Report) bool { return all[r.ID].changed }) && history.Tied() {
			result.tied = append(result.tied, history)
		}
		next := foldRow(history)
		next.Incomplete = next.Incomplete || full
		folded[next.Key] = next
		for _, r := range history.Reports {
			mergedInto[r.Name(r.PaymentID).Key()] = history.Name.ID
		}
	}
	for key, before := range old {
		if folded[key] == nil {
			folded[key] = before.withdrawn(mergedInto[key])
		}
	}
	for _, r := range folded {
		r.digest = digestOf(&r.Change)
	}
	return folded, result
}

// foldRow returns a payment that has no version yet.
func foldRow(history payment.History) *row {
	r := &row{Change: payment.Change{Payment: history.Fold(), Key: history.Name.Key()}}
	for _, event := range history.Reports {
		r.Events = append(r.Events, *event)
		at := cmp.Or(event.Time, event.RecordedTime).UTC().Truncate(time.Microsecond)
		if r.Created.IsZero() || at.Before(r.Created) {
			r.Created = at
		}
		if at.After(r.Updated) {
			r.Updated = at
		}
	}
	return r
}

// withdrawn returns what is left of a payment that has no events any more.
func (r *row) withdrawn(mergedInto string) *row {
	return &row{Change: payment.Change{
		Payment: payment.Payment{Provider: r.Provider, PaymentID: r.PaymentID, Environment: r.Environment, State: payment.Withdrawn},
		Key:     r.Key, MergedInto: mergedInto, Created: r.Created, Updated: r.Updated,
	}}
}

// follow makes it the version after another, which is nil for none. Its time rises too, whatever the clocks say.
func (r *row) follow(before *row) {
	r.Version, r.Changed = 1, time.Now().UTC().Truncate(time.Microsecond)
	if before == nil {
		return
	}
	r.Version, r.Previous, r.stored = before.Version+1, before.State, true
	if !r.Changed.After(before.Changed) {
		r.Changed = before.Changed.Add(time.Microsecond)
	}
}
