package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dev"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

// tableLimit is how many payments a table has unless --limit says otherwise.
const tableLimit = 100

func (c *cli) payments() *cobra.Command {
	var query payments.Query
	var olderThan time.Duration
	cmd := &cobra.Command{
		Use:   "payments [ID]",
		Short: "Show payments' current states, from the tables that sync keeps",
		Long:  "Shows payments, the most recently updated first. ID is that of a payment, an order,\na customer, a transaction or any other object of a payment.",
		Example: `  hookbus payments pay-1
  hookbus payments --state pending --older-than 2h`,
		Args:        cobra.MaximumNArgs(1),
		Annotations: withoutSecrets,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&query.States, "state", nil, "only in these `states`, such as pending or disputed")
	flags.StringSliceVar(&query.Providers, "provider", nil, "only of these `providers`")
	flags.DurationVar(&olderThan, "older-than", 0, "only those whose newest event is older than this, such as 2h")
	flags.IntVar(&query.Limit, "limit", 0, "at most this `number` (default: 100, or all with --json)")
	addOverrides(cmd, "database", "admin-listen")
	return c.client(cmd, func(cmd *cobra.Command, args []string, setup *config.Setup) (err error) {
		if len(args) > 0 {
			if query.ID = args[0]; query.ID == "" {
				return errors.New("the ID is empty; give one, or leave it out")
			}
		}
		if cmd.Flags().Changed("limit") && query.Limit < 1 {
			return errors.New("--limit must be at least 1")
		}
		if olderThan > 0 {
			query.Before = time.Now().Add(-olderThan)
		}
		if err := query.Normalize(); err != nil {
			return fmt.Errorf("--state: %w", err)
		}
		for _, name := range query.Providers {
			if _, err := setup.Providers.Named(name); err != nil { // It may be one that is declared elsewhere.
				c.tell("--provider: %v", err)
			}
		}
		options := setup.Config.Database
		if options.URL == "" {
			if options, err = dev.Database(cmd.Context(), setup.Config.Admin.Listen); err != nil {
				return err
			}
		}
		database, err := payments.Open(options, false)
		if err != nil {
			return err
		}
		defer database.Close()
		return c.printPayments(cmd.Context(), database, query)
	})
}

func (c *cli) printPayments(ctx context.Context, database *payments.Database, query payments.Query) error {
	limit := cmp.Or(query.Limit, tableLimit)
	if !c.json {
		query.Limit = limit + 1 // The last shows that there are more.
	}
	var listed []*payment.Change
	found := 0
	err := database.Find(ctx, query, func(p *payment.Change) error {
		found++
		return c.report(p, func() { listed = append(listed, p) })
	})
	switch {
	case err != nil:
		return err
	case found == 0 && query.ID != "" && (query.States != nil || query.Providers != nil || !query.Before.IsZero()):
		return fmt.Errorf("no payment matches both %q and the filters", query.ID)
	case found == 0 && query.ID != "":
		return fmt.Errorf("no payment matches %q; `hookbus trace --all` looks in Kafka", query.ID)
	case c.json:
	case found == 0:
		c.tell("no payment matches")
	case found == 1 && query.ID != "":
		c.printPayment(listed[0])
	default:
		var rows [][]any
		for _, p := range listed[:min(found, limit)] {
			rows = append(rows, []any{p.Updated.Format(clock), p.Provider, p.PaymentID, p.State, p.Amount, p.Captured, p.Refunded, p.Currency, p.OrderID, paymentNotes(p, listed)})
		}
		if c.table("UPDATED|PROVIDER|PAYMENT|STATE|AMOUNT|CAPTURED|REFUNDED|CURRENCY|ORDER|", rows); found > limit {
			c.tell("these are the newest %d; raise --limit, or use --json for all", limit)
		}
	}
	return nil
}

func (c *cli) printPayment(p *payment.Change) {
	c.say("%s", summary(&p.Payment, true))
	var rows [][]any
	for _, t := range p.Transactions {
		when := "unknown"
		if !t.Time.IsZero() {
			when = t.Time.Format(clock)
		}
		rows = append(rows, []any{when, t.Action, t.Result, strings.TrimSpace(string(t.Amount) + " " + t.Currency), t.ID})
	}
	if rows != nil {
		c.say("")
		c.table("HAPPENED|ACTION|RESULT|AMOUNT|TRANSACTION", rows)
	}
}

func paymentNotes(p *payment.Change, listed []*payment.Change) string {
	var notes []string
	if slices.ContainsFunc(listed, func(other *payment.Change) bool { return other != p && other.PaymentID == p.PaymentID }) {
		notes = append(notes, strings.TrimSpace(p.Account+" "+p.Key))
	}
	if p.Environment == schema.EnvironmentSandbox {
		notes = append(notes, "sandbox")
	}
	if p.Incomplete {
		notes = append(notes, "incomplete")
	}
	if p.MergedInto != "" {
		notes = append(notes, "part of "+p.MergedInto)
	}
	return strings.Join(notes, ", ")
}
