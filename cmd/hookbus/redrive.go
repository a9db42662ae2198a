package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/app"
	"github.com/hookbus/hookbus/bridge/bus"
)

func (c *cli) redrive() *cobra.Command {
	var execute bool
	since := moment{bus.Earliest, "earliest"}
	cmd := &cobra.Command{Use: "redrive", Short: "Publish the quarantined bodies that are now understood", Args: cobra.NoArgs}
	cmd.Flags().Var(&since, "since", momentUsage)
	cmd.Flags().BoolVar(&execute, "execute", false, "publish them; without it, only show them")

	return c.kafkaClient(cmd, func(cmd *cobra.Command, _ []string, setup *app.Setup) error {
		counts := map[bridge.Outcome]int{}
		err := setup.Redrive(cmd.Context(), since.Moment, execute, c.progress(), func(r app.Redriven) error {
			counts[r.Outcome]++
			return c.report(r, func() { c.say("offset %-6d %-10s  %s  %s", r.Offset, r.Outcome, cmp.Or(r.Type, r.Reason), r.Subject) })
		})
		switch {
		case err != nil, c.json:
		case execute:
			c.say("%d published, %d published before, %d left in quarantine.", counts[bridge.Published], counts[bridge.Duplicate], counts[app.Skipped])
		default:
			c.say("%d recognised, %d not. Nothing was published; add --execute to do it.", counts[app.Recognised], counts[app.Skipped])
		}
		return err
	})
}
