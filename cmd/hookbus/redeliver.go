package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/consumer/redeliver"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// previewed is how many of a redelivery's events are listed.
const previewed = 20

func (c *cli) redeliver() *cobra.Command {
	var s redeliver.Selection
	var execute, reparse bool
	from, until := moment{kafka.Earliest, "earliest"}, moment{kafka.Latest, "latest"}
	cmd := &cobra.Command{
		Use:   "redeliver --group GROUP",
		Short: "Have one running consumer group handle chosen events again",
		Example: `  hookbus redeliver --group ledger --subject 5f0c2a7e-3b1d-4c68-9a42-7d8e1f6b0c35
  hookbus redeliver --group ledger --from 3h --until 1h --execute
  hookbus redeliver --group ledger --dead-letters ledger.dead --execute`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&s.Group, "group", "", "the consumer `group`")
	flags.StringSliceVar(&s.Topics, "topic", nil, "only events of these `topics` (default: those that the group reads)")
	flags.StringVar(&s.DeadLetters, "dead-letters", "", "take the group's dead letters from this `topic`")
	flags.Var(&from, "from", momentUsage)
	flags.Var(&until, "until", "as --from")
	flags.StringSliceVar(&s.Subjects, "subject", nil, "only events of the resources or payments with these `ids`")
	flags.StringSliceVar(&s.Types, "type", nil, "only these event `types`, in which * stands for anything")
	flags.StringSliceVar(&s.IDs, "id", nil, "only the events with these `ids`")
	flags.BoolVar(&reparse, "reparse", false, "build the envelopes again from their data, as after a declaration was corrected")
	flags.BoolVar(&execute, "execute", false, "send the copies; without it, only show them")
	cmd.MarkFlagsOneRequired("group")

	return c.kafkaReader(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup, reader *read.Reader) (err error) {
		if !slices.ContainsFunc([]string{"dead-letters", "from", "until", "subject", "type", "id"}, flags.Changed) {
			return errors.New("choose events with --subject, --id, --type, --from or --dead-letters; for all of them, give --from earliest")
		}
		if s.From, s.Until = from.Moment, until.Moment; s.Until >= 0 && s.From >= s.Until {
			return fmt.Errorf("--from %s is not before --until %s", from.text, until.text)
		}
		if s.Topics, err = chooseTopics(cmd.Context(), setup, reader, s.Topics); err != nil {
			return err
		}
		if s.DeadLetters != "" {
			names, err := chooseTopics(cmd.Context(), setup, reader, []string{s.DeadLetters})
			if err != nil {
				return err
			}
			s.DeadLetters = names[0]
		}
		if reparse {
			if setup, err = withEndpoints(cmd.Context(), setup); err != nil {
				return fmt.Errorf("--reparse: %w", err)
			}
			s.Reparse = setup.Endpoints.Reparse
		}
		plan, err := redeliver.NewPlan(cmd.Context(), c.scanner(reader), s)
		if err != nil {
			return err
		}
		if execute {
			if err := plan.Execute(cmd.Context(), setup.Kafka); err != nil {
				return fmt.Errorf("%w\nIt is safe to run the command again", err)
			}
		}
		return c.report(plan, func() { c.printRedelivery(plan, execute) })
	})
}

func (c *cli) printRedelivery(plan *redeliver.Plan, executed bool) {
	var rows [][]any
	perTopic := map[string]int{}
	for _, e := range plan.Copies {
		if perTopic[e.Topic]++; len(rows) == previewed {
			continue
		}
		mark := "current"
		if e.Stale {
			mark = "stale"
		} else if e.UnknownOrder {
			mark = "unknown order"
		}
		rows = append(rows, []any{e.TopicPartition, e.Offset, e.Type, e.Subject, e.Status, mark})
	}
	if len(rows) > 0 {
		c.table("PARTITION|OFFSET|TYPE|SUBJECT|STATUS|ARRIVES AS", rows)
		if more := len(plan.Copies) - len(rows); more > 0 {
			c.say("... and %d more; --json lists them all.", more)
		}
		c.say("")
	}
	for _, topic := range slices.Sorted(maps.Keys(perTopic)) {
		c.say("Events for group %s in %s: %d", plan.Group, topic, perTopic[topic])
	}
	for _, left := range []struct {
		count int
		why   string
	}{
		{plan.Waiting, "a copy is already waiting for the group"},
		{plan.Outdated, "the group has had them parsed again, so they need --reparse"},
		{plan.Unreadable, "they cannot be read (" + plan.Problem + ")"},
		{plan.Misplaced, "they failed in a topic that was not chosen, that the group no longer reads, or that is gone"},
	} {
		if left.count > 0 {
			c.say("Left out because %s: %d", left.why, left.count)
		}
	}
	switch {
	case len(plan.Copies) == 0:
		c.say("There is nothing to redeliver.")
		return
	case plan.Members == 0:
		c.say("The group is not running. It will get them when it starts.")
	}
	c.say("Other groups on the Go library or `hookbus forward` skip the copies. A plain Kafka client sees one more copy of each id, unmarked.")
	if executed {
		c.say("Done. Copies sent: %d", plan.Sent)
	} else {
		c.say("Nothing was sent. Add --execute to do it.")
	}
}
