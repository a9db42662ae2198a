package payment

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/hookbus/hookbus/schema"
)

// value is zero for an amount that is absent.
func value(a schema.Amount) *big.Rat { return cmp.Or(a.Rat(), new(big.Rat)) }

func compareAmounts(a, b schema.Amount) int {
	if a == b {
		return 0
	}
	return value(a).Cmp(value(b))
}

// amount spells a value. Without a currency, there is no amount.
func amount(v *big.Rat, currency string) schema.Amount {
	if currency == "" {
		return ""
	}
	const places = 18 // No amount has more.
	return schema.ParseAmount(v.FloatString(places), 0, currency)
}

// total spells what some transactions come to. It is empty, not zero, where money has moved and no event says how much.
func (l ledger) total(v *big.Rat, currency string) schema.Amount {
	if v.Sign() == 0 && slices.ContainsFunc(l, func(row Transaction) bool { return row.ID != "" && row.Amount == "" }) {
		return ""
	}
	return amount(v, currency)
}

func (l ledger) sum(currency string) *big.Rat {
	sum := new(big.Rat)
	for _, row := range l {
		if row.Currency == currency {
			sum.Add(sum, value(row.Amount))
		}
	}
	return sum
}

// movement is what the captures, or the refunds, of a payment come to.
type movement struct {
	value *big.Rat
	// happened is also set where the provider gives no amounts.
	happened bool
	// unexplained is set where the provider's total has more than the transactions show.
	unexplained bool
}

// move adds up an action's transactions that succeeded, and what the provider's latest total has
// besides. That total may include transactions that were pending, or that failed afterwards.
func (l ledger) move(action schema.Action, currency string, events []*Report, total func(*Report) schema.Amount) movement {
	succeeded := l.where(action, schema.ResultSucceeded)
	m := movement{value: succeeded.sum(currency), happened: len(succeeded) > 0}
	stated := slices.DeleteFunc(slices.Clone(events), func(e *Report) bool { return total(e) == "" || e.Currency != currency })
	if len(stated) == 0 {
		return m
	}
	latest := slices.MaxFunc(stated, func(a, b *Report) int {
		return cmp.Or(a.Time.Compare(b.Time), compareAmounts(total(a), total(b)))
	})
	included := slices.DeleteFunc(l.where(action), func(row Transaction) bool {
		return row.Result == schema.ResultFailed && row.Time.Before(latest.Time)
	})
	rest := new(big.Rat).Sub(value(total(latest)), included.sum(currency))
	if rest.Sign() > 0 {
		m.value.Add(m.value, rest)
		i := slices.IndexFunc(l, func(row Transaction) bool {
			return row.Action == action && row.ID == "" && row.Result == schema.ResultSucceeded
		})
		if m.unexplained = i < 0; !m.unexplained {
			l[i].Amount, l[i].Currency = amount(m.value, currency), currency
		}
	}
	m.happened = m.value.Sign() > 0 || slices.ContainsFunc(succeeded, func(row Transaction) bool { return row.ID != "" })
	return m
}
