package lives

import (
	"fmt"
	"maps"
	"time"

	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

// price is that of every payment, in cents.
const price = 10_000

// step is one thing that happened to the payment "P".
type step struct {
	action schema.Action
	result schema.Result
	id     string
	amount int
	// sale is set on a capture with no authorization, and undoes on the failure of a refund that had succeeded.
	sale, undoes bool
	at           time.Time
	number       int
	// captured and refunded are the totals after it.
	captured, refunded int
	// settled has the amount of each capture and refund in those totals.
	settled map[string]int
}

// life is what happened, and how it ended.
type life struct {
	steps []step
	truth payment.Payment
}

// abilities is what can happen at a provider.
type abilities struct {
	authorizes, partial, severalCaptures, refunds, openDisputes bool
}

func euros(cents int) schema.Amount { return schema.ParseAmount(fmt.Sprint(cents), 2, "EUR") }

type author struct {
	t *rapid.T
	life
	now     step
	settled map[string]int
}

// tell adds a step, perhaps within the same second as the last.
func (a *author) tell(s step) {
	a.now.at = a.now.at.Add(time.Duration(rapid.IntRange(0, 1).Draw(a.t, "seconds")) * time.Second)
	total := map[schema.Action]*int{schema.ActionCapture: &a.now.captured, schema.ActionRefund: &a.now.refunded}[s.action]
	switch {
	case s.undoes:
		*total -= s.amount
		delete(a.settled, s.id)
	case total != nil && s.result == schema.ResultSucceeded:
		*total += s.amount
		a.settled[s.id] = s.amount
	}
	s.at, s.number, s.captured, s.refunded, s.settled = a.now.at, len(a.steps), a.now.captured, a.now.refunded, maps.Clone(a.settled)
	a.steps = append(a.steps, s)
}

func (a *author) chance(what string) bool { return rapid.Bool().Draw(a.t, what) }

func drawLife(t *rapid.T, can abilities) life {
	a := &author{t: t, settled: map[string]int{}, now: step{at: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)}}
	a.truth = payment.Payment{State: a.pay(can), Disputed: "0.00", ChargedBack: "0.00"}
	if a.truth.State == payment.Paid {
		if can.refunds {
			a.refund()
		}
		a.dispute(can)
	}
	a.truth.Captured, a.truth.Refunded = euros(a.now.captured), euros(a.now.refunded)
	return a.life
}

func (a *author) pay(can abilities) payment.State {
	ending := rapid.IntRange(0, 7).Draw(a.t, "ending")
	if ending == 7 {
		a.tell(step{action: schema.ActionCapture, result: schema.ResultFailed, id: "C0", amount: price, sale: true})
		return payment.Failed
	}
	if !can.authorizes || ending < 2 {
		a.tell(step{action: schema.ActionCapture, result: schema.ResultSucceeded, id: "C0", amount: price, sale: true})
		return payment.Paid
	}
	a.tell(step{action: schema.ActionAuthorization, result: schema.ResultSucceeded, id: "A", amount: price})
	switch ending {
	case 6:
		return payment.Authorized
	case 5:
		a.tell(step{action: schema.ActionCancellation, result: schema.ResultSucceeded, id: "X", amount: price})
		return payment.Canceled
	}
	amounts := []int{price}
	if can.severalCaptures && a.chance("several captures") {
		amounts = []int{3000, 3000}
	} else if can.partial && a.chance("partial") {
		amounts = []int{6000}
	}
	for i, amount := range amounts {
		a.tell(step{action: schema.ActionCapture, result: schema.ResultSucceeded, id: fmt.Sprint("C", i), amount: amount})
	}
	return payment.Paid
}

func (a *author) refund() {
	for i := range rapid.IntRange(0, 3).Draw(a.t, "refunds") {
		left := a.now.captured - a.now.refunded
		if left == 0 {
			break
		}
		s := step{action: schema.ActionRefund, id: fmt.Sprint("R", i), amount: min(left, rapid.SampledFrom([]int{1001, 1001, left}).Draw(a.t, "amount"))}
		for _, word := range rapid.SampledFrom([]string{"s", "ps", "pf", "p", "f", "psf"}).Draw(a.t, "results") {
			s.undoes = s.result == schema.ResultSucceeded
			s.result = map[rune]schema.Result{'p': schema.ResultPending, 's': schema.ResultSucceeded, 'f': schema.ResultFailed}[word]
			a.tell(s)
		}
	}
	if a.now.refunded == a.now.captured {
		a.truth.State = payment.Refunded
	} else if a.now.refunded > 0 {
		a.truth.State = payment.PartiallyRefunded
	}
}

func (a *author) dispute(can abilities) {
	courses := [][]schema.Result{nil, {schema.ResultLost}, {schema.ResultLost, schema.ResultWon}}
	if can.openDisputes {
		courses = [][]schema.Result{nil, {schema.ResultPending}, {schema.ResultPending, schema.ResultWon}, {schema.ResultPending, schema.ResultLost}}
	}
	s := step{action: schema.ActionDispute, id: "D", amount: 2500}
	for _, s.result = range rapid.SampledFrom(courses).Draw(a.t, "dispute") {
		a.tell(s)
	}
	switch s.result {
	case schema.ResultPending:
		a.truth.State, a.truth.Disputed = payment.Disputed, euros(s.amount)
	case schema.ResultLost:
		a.truth.State, a.truth.ChargedBack = payment.ChargedBack, euros(s.amount)
	}
}
