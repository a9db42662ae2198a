package payments

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/schema/payment"
)

// Query says which payments to find. Each field that is set narrows it.
type Query struct {
	// ID is a payment's key, or the id of a payment, an order, a customer, or any transaction or other object of a payment.
	ID        string
	States    []string
	Providers []string
	// Before is a time that the payments' newest events are older than.
	Before time.Time
	Limit  int
}

// Normalize spells the states and providers as the table does, and refuses a state that does not exist.
func (q *Query) Normalize() error {
	for i := range q.Providers {
		q.Providers[i] = strings.ToLower(q.Providers[i])
	}
	spelling := strings.NewReplacer("-", "_", " ", "_", "cancelled", "canceled", "authorised", "authorized")
	for i, given := range q.States {
		if q.States[i] = spelling.Replace(strings.ToLower(given)); !slices.Contains(payment.States, payment.State(q.States[i])) {
			return fmt.Errorf("%q is not one of %v", given, payment.States)
		}
	}
	return nil
}

// Find visits payments, the most recently updated first, without their Events. It leaves out withdrawn ones unless they are asked for.
func (d *Database) Find(ctx context.Context, q Query, visit func(*payment.Change) error) error {
	if version, err := d.version(ctx); err != nil {
		return fmt.Errorf("%s: %w", d.Name, explain(err))
	} else if version == 0 {
		return errors.New(d.Name + " has no tables yet; `hookbus sync` creates them")
	}
	if !fit(slices.Concat(strings.SplitN(q.ID, "/", 3), q.States, q.Providers)...) {
		return nil // The database would refuse such a text, and no row has it.
	}
	return d.read(ctx, func(ctx context.Context, tx statements) error { return tx.find(ctx, q, visit) })
}

func (s statements) find(ctx context.Context, q Query, visit func(*payment.Change) error) error {
	from, parameters, err := s.conditions(ctx, q)
	if err != nil {
		return err
	}
	if q.Limit > 0 {
		parameters = append(parameters, q.Limit)
		from += fmt.Sprint(" ORDER BY updated DESC LIMIT $", len(parameters))
	}
	var current *row
	finish := func() error {
		if current == nil {
			return nil
		}
		return visit(&current.Change)
	}
	err = s.query(ctx, func(texts []string) error {
		if current == nil || current.Key != texts[0] {
			if err := finish(); err != nil {
				return err
			}
			current = new(row)
			current.Transactions = []payment.Transaction{}
			parse(texts, current.fields()...)
		}
		if texts = texts[len(paymentColumns):]; texts[0] != "" {
			var t payment.Transaction
			parse(texts, transactionFields(&t)...)
			current.Transactions = append(current.Transactions, t)
		}
		return nil
	}, "SELECT "+joined(paymentColumns, "p.%s")+", "+joined(transactionColumns[2:], "t.%s")+
		" FROM (SELECT * FROM "+from+") AS p LEFT JOIN transactions AS t ON t.key = p.key"+
		" ORDER BY p.updated DESC, p.key, t.position", parameters...)
	if err != nil {
		return err
	}
	return finish()
}

// conditions returns what follows FROM. What the query says is only in its parameters.
func (s statements) conditions(ctx context.Context, q Query) (from string, parameters []any, err error) {
	var all []string
	add := func(condition string, values ...any) {
		numbers := make([]any, len(values))
		for i := range values {
			numbers[i] = len(parameters) + i + 1
		}
		all, parameters = append(all, fmt.Sprintf(condition, numbers...)), append(parameters, values...)
	}
	// An index gives its rows in the order of their times only for one value.
	oneOf := func(column string, values []string) {
		if len(values) == 1 {
			add(column+" = $%d", values[0])
		} else if len(values) > 1 {
			add(column+" {in $%d}", values)
		}
	}
	from = "payments"
	if q.ID != "" {
		owners, err := s.ownersOf(ctx, q.ID)
		if err != nil {
			return "", nil, err
		}
		// With a LIMIT of its own, the other conditions and the order cannot lead the planner to their indexes.
		from, parameters = "(SELECT * FROM payments WHERE paymentid = $1 OR orderid = $1 OR customerid = $1 OR key = $1 OR key {in $2} LIMIT 2000000000) AS named", []any{q.ID, owners}
	}
	oneOf("provider", q.Providers)
	if oneOf("state", q.States); len(q.States) == 0 {
		add("state <> $%d", string(payment.Withdrawn))
	}
	if !q.Before.IsZero() {
		add("updated < CAST($%d AS {time})", formatTime(q.Before))
	}
	return from + " WHERE " + strings.Join(all, " AND "), parameters, nil
}

// ownersOf returns the keys of the payments that have an event about an object.
func (s statements) ownersOf(ctx context.Context, id string) ([]string, error) {
	known, search := reports{}, newSearch()
	var selects []string
	for _, column := range []string{"paymentid", "subject", "transactionid"} {
		selects = append(selects, selectReports+column+" > $1 AND "+column+" < $2")
	}
	naming, err := s.readReports(ctx, known, strings.Join(selects, " UNION ALL "), id+nameStart, id+nameEnd)
	if err != nil {
		return nil, err
	}
	search.follow(naming)
	if err := s.related(ctx, search, known); err != nil {
		return nil, err
	}
	keys := []string{}
	for _, history := range known.group() {
		if slices.ContainsFunc(history.Reports, func(r *payment.Report) bool { return id == r.PaymentID || id == r.Subject || id == r.TransactionID }) {
			keys = append(keys, history.Name.Key())
		}
	}
	return keys, nil
}

// Related returns the stored reports of the payments that some others bear on.
func (d *Database) Related(ctx context.Context, given []payment.Report) ([]payment.Report, error) {
	search, known := newSearch(), reports{}
	for i := range given {
		if r := &given[i]; fit(r.Scope, string(r.Environment), r.PaymentID, r.Subject, r.TransactionID) { // The database would refuse any other.
			search.follow([]*report{{Report: *r}})
		}
	}
	err := d.read(ctx, func(ctx context.Context, tx statements) error { return tx.related(ctx, search, known) })
	return known.plain(), err
}
