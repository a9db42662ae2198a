package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

func (c *cli) trace() *cobra.Command {
	var topics []string
	var all bool
	cmd := &cobra.Command{
		Use:   "trace ID",
		Short: "Show one resource's events in the order in which they happened",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().StringSliceVar(&topics, "topic", nil, "only these `topics`")
	cmd.Flags().BoolVar(&all, "all", false, "read every partition, and also match order, subscription, transaction, consumer and event ids")

	return c.kafkaClient(cmd, func(cmd *cobra.Command, args []string, setup *config.Setup) error {
		names, err := setup.Topics.Choose(topics)
		if err != nil {
			return err
		}
		pool := setup.Kafka.Pool()
		defer pool.Close()
		timeline, err := read.Scanner{Pool: pool, Progress: c.progress()}.Trace(cmd.Context(), names, args[0], all)
		switch {
		case err != nil:
			return err
		case timeline.Unreadable > 0:
			c.tell("%d matching records are not hookbus envelopes", timeline.Unreadable)
		}
		if timeline.Omitted > 0 {
			c.tell("%d later records did not fit in memory; `hookbus tail --json` prints any number", timeline.Omitted)
		}
		if len(timeline.Steps) == 0 && all {
			return fmt.Errorf("no event refers to %q", args[0])
		} else if len(timeline.Steps) == 0 {
			return fmt.Errorf("no event is about %q; --all also finds related ids, and events from before partitions were added", args[0])
		}

		var rows [][]any
		for _, step := range timeline.Steps {
			e := &step.Event
			if !c.json {
				rows = append(rows, []any{e.Time.Format(clock), e.Type, e.Subject, e.Status, e.RecordedTime.Format(clock), notes(step)})
			} else if err := c.envelope(step.Record); err != nil {
				return err
			}
		}
		if !c.json {
			c.table("HAPPENED|EVENT|RESOURCE|STATUS|RECEIVED|", rows)
		}
		return nil
	})
}

func notes(step read.Step) string {
	var notes []string
	if step.Late {
		notes = append(notes, "arrived late")
	}
	if !step.Event.Ordered() {
		notes = append(notes, "order unknown")
	}
	if step.Copies > 0 {
		notes = append(notes, fmt.Sprintf("%d copies", step.Copies+1))
	}
	return strings.Join(notes, ", ")
}
