package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka/groups"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

type replayFlags struct {
	group, undo, save string
	topics            []string
	to                moment
	execute           bool
}

func (c *cli) replay() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay --group GROUP --to WHEN",
		Short: "Reset a consumer group's offsets",
		Example: `  hookbus replay --group ledger --to 2h
  hookbus replay --group ledger --to 2h --execute`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.group, "group", "", "the consumer `group`")
	flags.StringSliceVar(&f.topics, "topic", nil, "the `topics` (default: those in which the group has offsets)")
	flags.Var(&f.to, "to", momentUsage)
	flags.StringVar(&f.undo, "undo", "", "go back to the offsets that an earlier replay saved in this `file`")
	flags.StringVar(&f.save, "save", "", "`file` in which to save the old offsets (default: a new one here)")
	flags.BoolVar(&f.execute, "execute", false, "make the change; without it, only show it")
	_ = cmd.MarkFlagRequired("group") // The flag exists.
	cmd.MarkFlagsOneRequired("to", "undo")
	cmd.MarkFlagsMutuallyExclusive("to", "undo")
	cmd.MarkFlagsMutuallyExclusive("topic", "undo")

	return c.kafkaReader(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup, reader *read.Reader) error {
		offsets := groups.Offsets{Reader: reader}
		reset, err := planReplay(cmd.Context(), &f, offsets, setup)
		if err != nil {
			return err
		}
		result := struct {
			*groups.Reset
			Executed bool   `json:"executed"`
			Saved    string `json:"saved,omitempty"`
		}{Reset: reset}
		if f.execute {
			if result.Saved, err = offsets.SaveAndExecute(cmd.Context(), reset, f.save); err != nil {
				return err
			}
			result.Executed = true
		}
		return c.report(result, func() {
			c.printReset(reset)
			switch {
			case f.execute:
				c.say("Done. To undo it: hookbus replay --group %s --undo %s --execute", f.group, result.Saved)
			case reset.Running:
				c.say("Nothing was changed, and %v with --execute.", groups.ErrGroupRunning)
			default:
				c.say("Nothing was changed. Add --execute to do it.")
			}
		})
	})
}

func planReplay(ctx context.Context, f *replayFlags, offsets groups.Offsets, setup *config.Setup) (*groups.Reset, error) {
	if f.undo != "" {
		return offsets.PlanUndo(ctx, f.group, f.undo)
	}
	names, err := chooseTopics(ctx, setup, offsets.Reader, f.topics)
	if err != nil {
		return nil, err
	}
	return offsets.PlanReset(ctx, f.group, names, len(f.topics) == 0, f.to.Moment)
}

func (c *cli) printReset(reset *groups.Reset) {
	var rows [][]any
	var again, skipped int64
	var truncated []string
	for _, move := range reset.Moves {
		rows = append(rows, []any{move.Topic, move.Partition, offsetText(move.Before), offsetText(move.After), move.Events})
		again, skipped = again+max(move.Events, 0), skipped+max(-move.Events, 0)
		if move.Truncated {
			truncated = append(truncated, move.String())
		}
	}
	c.table("TOPIC|PARTITION|BEFORE|AFTER|EVENTS", rows)
	c.say("")
	c.say("%d events come again, and %d are skipped.", again, skipped)
	if len(truncated) > 0 {
		c.say("Warning: retention has removed the oldest events of %s, so part of the range may be gone.", strings.Join(truncated, ", "))
	}
}

func offsetText(offset int64) any {
	if offset == groups.NoOffset {
		return "-"
	}
	return offset
}
