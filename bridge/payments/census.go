package payments

import (
	"context"
	"time"

	"github.com/hookbus/hookbus/schema/payment"
)

// Census is how many payments there are.
type Census struct {
	States []Count
	// Overdue has every provider that has a payment.
	Overdue map[string]Overdue
}

// Count is a provider's payments in one state.
type Count struct {
	Provider string
	State    payment.State
	Payments int64
}

// Overdue is a provider's payments that have been pending for too long.
type Overdue struct {
	Payments int64
	// Oldest is the earliest time at which any was last updated.
	Oldest time.Time
}

// Age is that of the oldest, or 0 if there is none.
func (o Overdue) Age() time.Duration {
	if o.Payments == 0 {
		return 0
	}
	return time.Since(o.Oldest)
}

// Census reads the whole table. It is nil after an error.
func (d *Database) Census(ctx context.Context, overdue time.Duration) (*Census, error) {
	census := &Census{Overdue: map[string]Overdue{}}
	err := d.query(ctx, func(row []string) error {
		var count Count
		var old Overdue
		parse(row, &count.Provider, (*string)(&count.State), &count.Payments, &old.Payments, &old.Oldest)
		census.States = append(census.States, count)
		if count.State != payment.Pending {
			old = census.Overdue[count.Provider]
		}
		census.Overdue[count.Provider] = old
		return nil
	}, `SELECT provider, state, count(*), count(*) FILTER (WHERE updated < CAST($1 AS {time})), min(updated)
		FROM payments GROUP BY provider, state`, formatTime(time.Now().Add(-overdue)))
	if err != nil {
		return nil, err
	}
	return census, nil
}
