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
	events = withoutReplaced(events)
	owners, groups := findOwners(events), map[name][]*schema.Event{}
	for i := range events {
		if payment, found := owners.of(&events[i]); found {
			groups[payment] = append(groups[payment], &events[i])
		}
	}
	payments := make([]Payment, 0, len(groups))
	for _, payment := range slices.SortedFunc(maps.Keys(groups), name.compare) {
		payments = append(payments, fold(payment.id, groups[payment]))
	}
	return payments
}

// withoutReplaced leaves out the events of which another copy was parsed again later.
func withoutReplaced(events []schema.Event) []schema.Event {
	latest := map[string]time.Time{}
	for i := range events {
		if e := &events[i]; e.Reparsed.After(latest[e.ID]) {
			latest[e.ID] = e.Reparsed
		}
	}
	if len(latest) == 0 {
		return events
	}
	return slices.DeleteFunc(slices.Clone(events), func(e schema.Event) bool { return e.Reparsed.Before(latest[e.ID]) })
}

// name is an id, and the range within which it is unique. A test payment is never a live one.
type name struct {
	id, scope string
	system    schema.Environment
}

func nameIn(e *schema.Event, id string) name {
	return name{id, e.Resource().Scope, cmp.Or(e.Environment, schema.EnvironmentLive)}
}

func (n name) compare(other name) int {
	return cmp.Or(cmp.Compare(n.id, other.id), cmp.Compare(n.scope, other.scope), cmp.Compare(n.system, other.system))
}

// owners has, for the id of each object and transaction, the id of its payment.
type owners map[name]string

func findOwners(events []schema.Event) owners {
	all := owners{}
	for i := range events {
		e := &events[i]
		for _, id := range []string{e.Subject, e.TransactionID} {
			if object := nameIn(e, id); id != "" && id != e.PaymentID && e.PaymentID != "" {
				all[object] = min(cmp.Or(all[object], e.PaymentID), e.PaymentID)
			}
		}
	}
	for i := range events { // These show that an id is a payment's, whatever else may have it.
		if e := &events[i]; e.PaymentID != "" && takesMoney(e.Action) {
			all[nameIn(e, e.PaymentID)] = e.PaymentID
		}
	}
	return all
}

func (o owners) of(e *schema.Event) (payment name, found bool) {
	id := cmp.Or(o[nameIn(e, e.PaymentID)], e.PaymentID)
	if id == "" && e.Action != "" {
		id = cmp.Or(o[nameIn(e, e.TransactionID)], o[nameIn(e, e.Subject)])
		id = cmp.Or(o[nameIn(e, id)], id)
	}
	return nameIn(e, id), id != ""
}

func takesMoney(a schema.Action) bool {
	return a == schema.ActionAuthorization || a == schema.ActionCapture
}
