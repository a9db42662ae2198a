package declared

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// rule reads some of a provider's events: those of a row, of one of its cases, or of no row.
type rule struct {
	provider.Family
	// when is nil where the types alone choose the events.
	when  *condition
	cases []rule

	id choice
	// signedID is set where the signature covers every source of the id.
	signedID bool
	// outside has, in order, the names in provider.Kept of the values that say what an
	// event is about, though they are no part of its content.
	outside []string

	units           string
	scope           provider.Scope
	stateless, once bool
	action          schema.Action
	// results and stages go by the status. A fixed result is one for any status.
	results map[schema.Result]Choices
	stages  []Choices

	subject, time, stage, status, subStatus, account, live, test      choice
	orderID, customerID, subscriptionID                               choice
	paymentID, transactionID, transactionType                         choice
	amount, transactionAmount, totalCaptured, totalRefunded, currency choice
}

// sourceKey is a key whose value is references.
type sourceKey struct {
	name  string
	given Choices
	into  *choice
	// money is set where the references must be paths.
	money bool
}

func (r *rule) sourceKeys(a *Attributes) []sourceKey {
	return []sourceKey{
		{"subject", a.Subject, &r.subject, false}, {"time", a.Time, &r.time, false}, {"stage", fixedNumbers(a.Stage), &r.stage, false},
		{"status", a.Status, &r.status, false}, {"substatus", a.SubStatus, &r.subStatus, false},
		{"account", a.Account, &r.account, false}, {"live", a.Live, &r.live, false}, {"test", a.Test, &r.test, false},
		{"orderid", a.OrderID, &r.orderID, false}, {"customerid", a.CustomerID, &r.customerID, false},
		{"subscriptionid", a.SubscriptionID, &r.subscriptionID, false}, {"paymentid", a.PaymentID, &r.paymentID, false},
		{"transactionid", a.TransactionID, &r.transactionID, false}, {"transactiontype", a.TransactionType, &r.transactionType, false},
		{"amount", a.Amount, &r.amount, true}, {"transactionamount", a.TransactionAmount, &r.transactionAmount, true},
		{"totalcaptured", a.TotalCaptured, &r.totalCaptured, true}, {"totalrefunded", a.TotalRefunded, &r.totalRefunded, true},
		{"currency", a.Currency, &r.currency, true},
	}
}

// fixedNumbers has each number stand for itself, and not for an index.
func fixedNumbers(texts Choices) Choices {
	texts = slices.Clone(texts)
	for i, text := range texts {
		if _, err := strconv.Atoi(text); err == nil {
			texts[i] = "text:" + text
		}
	}
	return texts
}

// rule returns base with the attributes that are given in place of its own.
func (c *compiler) rule(key string, a *Attributes, base rule) rule {
	r := base
	for _, source := range r.sourceKeys(a) {
		if source.given == nil {
			continue
		}
		*source.into = c.choice(key+"."+source.name, source.given)
		if source.money && slices.ContainsFunc(*source.into, func(t template) bool { return len(t) != 1 || t[0].path == nil }) {
			c.fail(key+"."+source.name, "must be a path in the body, such as data.%s", source.name)
		}
	}
	r.units, r.scope = cmp.Or(a.Units, r.units), cmp.Or(provider.Scope(a.Scope), r.scope)
	r.stateless, r.once = *cmp.Or(a.Stateless, &r.stateless), *cmp.Or(a.Once, &r.once)
	r.outside = slices.Concat(r.subject, r.status, r.subStatus, r.orderID, r.customerID, r.subscriptionID, r.transactionID, r.paymentID, r.stage).kept()
	c.order(key, a, &r)
	c.meaning(key, a, &r)

	if len(slices.Concat(a.Amount, a.TransactionAmount, a.TotalCaptured, a.TotalRefunded)) > 0 {
		if r.units == "" {
			c.fail(key+".units", "is missing; write minor if the sender writes 24.90 as 2490, or else major")
		} else if r.units == "minor" && r.currency == nil {
			c.fail(key+".currency", "is missing; minor units cannot be read without it")
		}
	}
	if (a.Subject != nil || !reflect.DeepEqual(r.id, c.reader.other.id)) && slices.ContainsFunc(r.id, func(id template) bool {
		return slices.ContainsFunc(r.subject, func(subject template) bool { return reflect.DeepEqual(id, subject) })
	}) {
		c.fail(key+".subject", "is also event.id, so a resource's later events would be dropped as duplicates; remove event.id if the sender has no id for the event itself")
	}
	return r
}

// order lets stage and stages each take the other's place.
func (c *compiler) order(key string, a *Attributes, r *rule) {
	switch {
	case a.Stage != nil && a.Stages != nil:
		c.fail(key+".stages", "cannot be combined with stage; remove one")
	case a.Stage != nil:
		r.stages = nil
	case a.Stages != nil:
		r.stage, r.stages = nil, nil
		for _, statuses := range a.Stages {
			r.stages = append(r.stages, lowered(statuses))
		}
		if r.status == nil && len(r.stages) > 0 {
			c.fail(key+".status", "is missing; stages cannot be read without it")
		}
	}
}

func (c *compiler) meaning(key string, a *Attributes, r *rule) {
	if r.action = cmp.Or(schema.Action(a.Action), r.action); a.Action == "none" {
		r.action = ""
	}
	switch {
	case a.Result != "" && a.Results != nil:
		c.fail(key+".results", "cannot be combined with result; remove one")
	case a.Result != "":
		r.results = map[schema.Result]Choices{schema.Result(a.Result): {"*"}}
	case a.Results != nil:
		r.results = map[schema.Result]Choices{}
		for result, statuses := range a.Results {
			r.results[schema.Result(strings.ToLower(result))] = lowered(statuses)
		}
		if r.status == nil {
			c.fail(key+".status", "is missing; results cannot be read without it")
		}
	}
	if r.action == "" || a.Action == "" && a.Result == "" && a.Results == nil {
		return
	}
	for _, result := range slices.Sorted(maps.Keys(r.results)) {
		if !slices.Contains(r.action.Results(), result) {
			c.fail(key, "the action %s cannot have the result %q; use one of %v", r.action, result, r.action.Results())
		}
	}
}

func lowered(texts Choices) (lower Choices) {
	for _, text := range texts {
		lower = append(lower, strings.ToLower(text))
	}
	return lower
}

// has reports whether one of the patterns matches a status that is in lower case.
func (c Choices) has(status string) bool {
	return slices.ContainsFunc(c, func(pattern string) bool { return schema.MatchName(pattern, status) })
}
