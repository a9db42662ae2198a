package main

import (
	"fmt"
	"strings"

	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

func (c *cli) trace() *cobra.Command {
	var topics []string
	var all bool
	cmd := &cobra.Command{
		Use:   "trace ID",
		Short: "Show a payment's state and events, or any other resource's events, in order",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().StringSliceVar(&topics, "topic", nil, "only these `topics`")
	cmd.Flags().BoolVar(&all, "all", false, "read every partition, and also match order, subscription, customer and event ids")

	return c.kafkaReader(cmd, func(cmd *cobra.Command, args []string, setup *config.Setup, reader *read.Reader) error {
		names, err := chooseTopics(cmd.Context(), setup, reader, topics)
		if err != nil {
			return err
		}
		timeline, err := c.scanner(reader).Trace(cmd.Context(), names, args[0], all)
		switch {
		case err != nil:
			return err
		case timeline.Unreadable > 0:
			c.tell("%d matching records are not hookbus envelopes", timeline.Unreadable)
		}
		if timeline.Omitted > 0 {
			c.tell("%d later records did not fit in memory; `hookbus tail --json` prints any number", timeline.Omitted)
		}
		steps := timeline.Steps()
		if len(steps) == 0 && all {
			return fmt.Errorf("no event refers to %q", args[0])
		} else if len(steps) == 0 {
			return fmt.Errorf("no event is about %q; --all also finds the ids of orders, customers and subscriptions", args[0])
		}

		var rows [][]any
		for _, step := range steps {
			e := &step.Event
			if !c.json {
				rows = append(rows, []any{step.At().Format(clock), e.Type, e.Subject, e.Status, meaning(e), money(e), e.RecordedTime.Format(clock), strings.Join(step.Topics, ","), notes(step)})
			} else if err := c.envelope(step.Record); err != nil {
				return err
			}
		}
		if !c.json {
			payments := history.Payments(steps)
			for _, p := range payments {
				c.say("%s", summary(&p, len(payments) > 1))
				c.say("")
			}
			c.table("HAPPENED|EVENT|RESOURCE|STATUS|MEANING|AMOUNT|RECEIVED|TOPIC|", rows)
		}
		return nil
	})
}

// summary is a payment's state in a line. named says to give its account too.
func summary(p *payment.Payment, named bool) string {
	text := fmt.Sprintf("%s payment %s is %s", p.Provider, p.PaymentID, p.State)
	if named && p.Account != "" {
		text = fmt.Sprintf("%s payment %s of %s is %s", p.Provider, p.PaymentID, p.Account, p.State)
	}
	var sums []string
	for i, sum := range []schema.Amount{p.Amount, p.Captured, p.Refunded, p.Disputed, p.ChargedBack} {
		if sum != "" && sum.Rat().Sign() != 0 {
			sums = append(sums, []string{"amount", "captured", "refunded", "disputed", "charged back"}[i]+" "+string(sum))
		}
	}
	if sums != nil {
		text += ": " + strings.Join(sums, ", ") + " " + p.Currency
	}
	if p.Environment == schema.EnvironmentSandbox {
		text += " (sandbox)"
	}
	if p.Incomplete {
		text += "; some of its events are missing"
	}
	return text
}

func notes(step *history.Step) string {
	var notes []string
	if step.Late {
		notes = append(notes, "arrived late")
	}
	if step.UnknownOrder {
		notes = append(notes, "order unknown")
	}
	if !step.Event.Reparsed.IsZero() {
		notes = append(notes, "reparsed")
	}
	if step.Copies > 0 {
		notes = append(notes, fmt.Sprintf("%d copies", step.Copies+1))
	}
	for _, letter := range step.Failures {
		notes = append(notes, failure(letter))
	}
	return strings.Join(notes, ", ")
}
