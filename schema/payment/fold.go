package payment

import (
	"cmp"
	"slices"

	"github.com/hookbus/hookbus/schema"
)

// Fold returns the payment, and leaves its reports in the order in which they happened.
func (h History) Fold() Payment {
	events := h.Reports
	slices.SortFunc(events, byTime)
	p := describe(h.Name.ID, events)
	rows := newLedger(events)
	if rows.voided(p.Amount) { // What was held is given back, which some providers report as a refund too.
		rows = slices.DeleteFunc(rows, func(row Transaction) bool { return row.Action == schema.ActionRefund })
	}
	captured := rows.move(schema.ActionCapture, p.Currency, events, func(e *Report) schema.Amount { return e.TotalCaptured })
	refunded := rows.move(schema.ActionRefund, p.Currency, events, func(e *Report) schema.Amount { return e.TotalRefunded })
	open, lost := rows.where(schema.ActionDispute, schema.ResultPending), rows.where(schema.ActionDispute, schema.ResultLost)

	p.Captured = rows.where(schema.ActionCapture, schema.ResultSucceeded).total(captured.value, p.Currency)
	p.Refunded = rows.where(schema.ActionRefund, schema.ResultSucceeded).total(refunded.value, p.Currency)
	p.Disputed, p.ChargedBack = open.total(open.sum(p.Currency), p.Currency), lost.total(lost.sum(p.Currency), p.Currency)
	p.Transactions = append([]Transaction{}, rows...)

	whole := captured.value
	if whole.Sign() == 0 {
		whole = value(p.Amount)
	}
	switch {
	case len(open) > 0:
		p.State = Disputed
	case len(lost) > 0:
		p.State = ChargedBack
	case refunded.happened && whole.Sign() > 0 && refunded.value.Cmp(whole) >= 0:
		p.State = Refunded
	case refunded.happened:
		p.State = PartiallyRefunded
	case captured.happened:
		p.State = Paid
	default:
		p.State = rows.beforeCapture()
	}

	followsCapture := refunded.happened || len(rows.where(schema.ActionRefund)) > 0 || len(rows.where(schema.ActionDispute)) > 0
	p.Incomplete = followsCapture && !captured.happened || captured.unexplained || refunded.unexplained ||
		slices.ContainsFunc(rows, func(row Transaction) bool { return row.unread && row.Result == schema.ResultPending })
	return p
}

// describe fills in what is no sum. The events about the payment itself go before those about its refunds and disputes.
func describe(id string, events []*Report) Payment {
	own := slices.DeleteFunc(slices.Clone(events), func(e *Report) bool { return e.Subject != id && !takesMoney(e.Action) })
	taking := slices.DeleteFunc(slices.Clone(own), func(e *Report) bool { return !takesMoney(e.Action) })
	p := Payment{PaymentID: id}
	for _, e := range slices.Concat(taking, own, events) {
		p.Provider, p.Account, p.Environment = cmp.Or(p.Provider, e.Provider), cmp.Or(p.Account, e.Account), cmp.Or(p.Environment, e.Environment)
		p.OrderID, p.CustomerID, p.Currency = cmp.Or(p.OrderID, e.OrderID), cmp.Or(p.CustomerID, e.CustomerID), cmp.Or(p.Currency, e.Currency)
	}
	var largest schema.Amount // A capture may be of a part.
	for _, e := range own {
		switch {
		case e.Amount == "" || e.Currency != p.Currency || p.Currency == "":
		case e.Subject == id:
			p.Amount = e.Amount
		case compareAmounts(e.Amount, largest) > 0:
			largest = e.Amount
		}
	}
	p.Amount = cmp.Or(p.Amount, largest)
	return p
}

// voided reports whether the whole of an amount was cancelled, and none of it captured.
func (l ledger) voided(whole schema.Amount) bool {
	return whole != "" && len(l.where(schema.ActionCapture, schema.ResultSucceeded)) == 0 &&
		slices.ContainsFunc(l.where(schema.ActionCancellation, schema.ResultSucceeded), func(row Transaction) bool { return row.Amount == whole }) &&
		!slices.ContainsFunc(l.where(schema.ActionRefund), func(row Transaction) bool { return row.Amount != whole })
}

// beforeCapture returns the state of a payment of which nothing has been taken.
func (l ledger) beforeCapture() State {
	rank := func(row Transaction) int { // It settles ties.
		return slices.Index([]State{"", Pending, Failed, Authorized, Canceled}, row.implies())
	}
	state := Pending
	for _, row := range slices.SortedStableFunc(slices.Values(l), func(a, b Transaction) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(rank(a), rank(b)))
	}) {
		// An authorization stands while its capture is pending or refused, and while other attempts fail.
		ends := row.implies() == Canceled || row.Action == schema.ActionCapture && row.Result == schema.ResultFailed && !row.stateless
		if state == Canceled && row.Action == schema.ActionCapture && row.Result == schema.ResultFailed {
			continue // It failed because of the cancellation.
		}
		if state != Authorized || ends {
			state = cmp.Or(row.implies(), state)
		}
	}
	return state
}

// implies returns the state of a payment that has only this transaction, or none if it does not say.
func (t Transaction) implies() State {
	switch {
	case t.Action == schema.ActionCancellation && t.Result == schema.ResultSucceeded:
		return Canceled
	case !takesMoney(t.Action):
		return ""
	case t.Result == schema.ResultFailed:
		return Failed
	case t.Result == schema.ResultSucceeded && t.Action == schema.ActionAuthorization:
		return Authorized
	}
	return Pending
}
