package payment

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hookbus/hookbus/schema"
)

// Fold returns the payments that some events belong to, in the order of their ids. It
// leaves out the events that belong to none, and does not read their Data.
//
// An event that names only one of a payment's objects, as the reversal of a chargeback
// may, belongs to the payment that another event gives for that object.
func Fold(events ...schema.Event) []Payment {
	reports := make([]Report, len(events))
	for i := range events {
		reports[i] = NewReport(&events[i])
	}
	payments := []Payment{}
	for _, history := range Group(reports) {
		payments = append(payments, history.Fold())
	}
	return payments
}

// History is the reports of one payment.
type History struct {
	Name    Name
	Reports []*Report
}

// Group is the first half of Fold.
func Group(reports []Report) []History {
	reports = withoutReplaced(reports)
	owners, groups := findOwners(reports), map[Name][]*Report{}
	for i := range reports {
		if payment, found := owners.of(&reports[i]); found {
			groups[payment] = append(groups[payment], &reports[i])
		}
	}
	histories := make([]History, 0, len(groups))
	for _, payment := range slices.SortedFunc(maps.Keys(groups), Name.compare) {
		histories = append(histories, History{payment, groups[payment]})
	}
	return histories
}

// withoutReplaced leaves out the events of which another copy was parsed again later.
func withoutReplaced(events []Report) []Report {
	latest := map[string]time.Time{}
	for i := range events {
		if e := &events[i]; e.Reparsed.After(latest[e.ID]) {
			latest[e.ID] = e.Reparsed
		}
	}
	if len(latest) == 0 {
		return events
	}
	return slices.DeleteFunc(slices.Clone(events), func(e Report) bool { return e.Reparsed.Before(latest[e.ID]) })
}

// owners has, for the id of each object and transaction, the id of its payment.
type owners map[Name]string

func findOwners(events []Report) owners {
	all := owners{}
	for i := range events {
		e := &events[i]
		for _, id := range []string{e.Subject, e.TransactionID} {
			if object := e.Name(id); id != "" && id != e.PaymentID && e.PaymentID != "" {
				all[object] = min(cmp.Or(all[object], e.PaymentID), e.PaymentID)
			}
		}
	}
	for i := range events { // These show that an id is a payment's, whatever else may have it.
		if e := &events[i]; e.PaymentID != "" && takesMoney(e.Action) {
			all[e.Name(e.PaymentID)] = e.PaymentID
		}
	}
	return all
}

func (o owners) of(e *Report) (payment Name, found bool) {
	id := cmp.Or(o[e.Name(e.PaymentID)], e.PaymentID)
	if id == "" && e.Action != "" {
		id = cmp.Or(o[e.Name(e.TransactionID)], o[e.Name(e.Subject)])
		id = cmp.Or(o[e.Name(id)], id)
	}
	return e.Name(id), id != ""
}

func takesMoney(a schema.Action) bool {
	return a == schema.ActionAuthorization || a == schema.ActionCapture
}
