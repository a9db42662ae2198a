package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

// item is a fetched report that is news.
type item struct {
	index int
	kind  Kind
	// after is the id of the newest known report of its transaction.
	after string
}

// news returns those of a fetch's reports that alter a payment, given all that is known of it.
func news(known, fetched []payment.Report) (items []item) {
	all := slices.Clone(known)
	before := summarize(all)
	for i := range fetched {
		r := &fetched[i]
		same := func(other payment.Report) bool {
			return other.Action == r.Action && other.Name(other.TransactionID) == r.Name(r.TransactionID)
		}
		earlier := slices.DeleteFunc(slices.Clone(known), func(other payment.Report) bool { return !same(other) })
		superseded := r.TransactionID != "" && slices.ContainsFunc(fetched[i+1:], same)
		if superseded || slices.ContainsFunc(earlier, func(other payment.Report) bool { return overtakes(&other, r) }) {
			continue
		}
		after := summarize(append(all, *r))
		if after == before {
			continue
		}
		found := item{index: i, kind: Detail}
		if after.steps != before.steps {
			found.kind = Missed
		}
		if len(earlier) > 0 {
			found.after = slices.MaxFunc(earlier, func(a, b payment.Report) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) }).ID
		}
		items, all, before = append(items, found), append(all, *r), after
	}
	return items
}

// overtakes reports whether a known report shows that a fetched one of the same transaction is out
// of date whatever its time, as when the API lags behind the webhooks. Only a dispute can be opened again.
func overtakes(known, fetched *payment.Report) bool {
	if known.Result == "" || known.Result == schema.ResultPending || known.Action == schema.ActionDispute {
		return false
	}
	return fetched.Result == schema.ResultPending && known.TransactionID != "" ||
		known.Subject == fetched.Subject && fetched.Stage != 0 && fetched.Stage < known.Stage
}

// summary is what some payments come to, whenever their events came.
type summary struct {
	// steps has what every provider's webhooks tell, and details the ids and amounts.
	steps, details string
}

func summarize(reports []payment.Report) summary {
	var steps, details []string
	for _, history := range payment.Group(reports) {
		p := history.Fold()
		steps = append(steps, fmt.Sprintln(p.PaymentID, p.State))
		details = append(details, fmt.Sprintln(p.PaymentID, p.Amount, p.Captured, p.Refunded, p.Incomplete))
		for _, t := range p.Transactions {
			steps = append(steps, fmt.Sprintln(p.PaymentID, t.Action, t.Result))
			details = append(details, fmt.Sprintln(p.PaymentID, t.Action, t.ID, t.Result, t.Amount))
		}
	}
	slices.Sort(steps)
	slices.Sort(details)
	return summary{strings.Join(steps, ""), strings.Join(details, "")}
}
