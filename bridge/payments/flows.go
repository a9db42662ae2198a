package payments

import (
	"context"
	"math/big"
	"time"

	"github.com/hookbus/hookbus/schema"
)

// Flow is what has moved at one provider, in one environment and one currency.
type Flow struct {
	Provider    string             `json:"provider"`
	Environment schema.Environment `json:"environment"`
	Currency    string             `json:"currency"`
	// Failures are the authorizations and captures that failed.
	Captures Series `json:"captures"`
	Refunds  Series `json:"refunds"`
	Failures Series `json:"failures"`
}

// Series is some transactions.
type Series struct {
	// Counts is by the hour, the oldest first.
	Counts []int64 `json:"counts"`
	// Amount is exact, and empty where there is no currency.
	Amount schema.Amount `json:"amount,omitempty"`

	sum big.Rat
}

// Flows returns the transactions that came to their results in some hours, from the start of one.
// It adds the amounts up itself, as SQLite would round them.
func (d *Database) Flows(ctx context.Context, since time.Time, hours int) (flows []*Flow, err error) {
	err = d.query(ctx, func(row []string) error {
		var next Flow
		var action, result, hour string
		var amount schema.Amount
		var count int64
		parse(row, &next.Provider, (*string)(&next.Environment), &next.Currency, &action, &result, &hour, &amount, &count)
		if n := len(flows) - 1; n < 0 || flows[n].Provider != next.Provider || flows[n].Environment != next.Environment || flows[n].Currency != next.Currency {
			next.Captures.Counts, next.Refunds.Counts, next.Failures.Counts = make([]int64, hours), make([]int64, hours), make([]int64, hours)
			flows = append(flows, &next)
		}
		flows[len(flows)-1].series(action, result).add(int(parseTime(hour+":00:00Z").Sub(since)/time.Hour), amount, count)
		return nil
	}, `SELECT p.provider, coalesce(p.environment, 'live'), coalesce(t.currency, ''), t.action, t.result, {hour}, t.amount, count(*)
		FROM transactions t JOIN payments p USING (key) WHERE time >= CAST($1 AS {time}) AND time < CAST($2 AS {time})
		AND (action IN ('capture', 'refund') AND result = 'succeeded' OR action IN ('authorization', 'capture') AND result = 'failed')
		GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 1, 2, 3`, formatTime(since), formatTime(since.Add(time.Duration(hours)*time.Hour)))
	for _, flow := range flows {
		for _, s := range []*Series{&flow.Captures, &flow.Refunds, &flow.Failures} {
			if flow.Currency != "" {
				s.Amount = schema.ParseAmount(s.sum.FloatString(18), 0, flow.Currency) // No amount has more places.
			}
		}
	}
	return flows, err
}

func (f *Flow) series(action, result string) *Series {
	switch {
	case schema.Result(result) == schema.ResultFailed:
		return &f.Failures
	case schema.Action(action) == schema.ActionRefund:
		return &f.Refunds
	}
	return &f.Captures
}

func (s *Series) add(hour int, amount schema.Amount, count int64) {
	if s.Counts[hour] += count; amount != "" {
		s.sum.Add(&s.sum, new(big.Rat).Mul(amount.Rat(), big.NewRat(count, 1)))
	}
}
