package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/server/redrive"
)

func (c *cli) redrive() *cobra.Command {
	var execute bool
	since := moment{kafka.Earliest, "earliest"}
	cmd := &cobra.Command{Use: "redrive", Short: "Publish the quarantined bodies that are now understood", Args: cobra.NoArgs}
	cmd.Flags().Var(&since, "since", momentUsage)
	cmd.Flags().BoolVar(&execute, "execute", false, "publish them; without it, only show them")

	return c.kafkaClient(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup) error {
		setup, err := withEndpoints(cmd.Context(), setup)
		if err != nil {
			return err
		}
		counts := map[bridge.Outcome]int{}
		options := redrive.Options{From: since.Moment, Execute: execute, Progress: c.progress()}
		options.Report = func(r redrive.Result) error {
			counts[r.Outcome]++
			return c.report(r, func() { c.say("offset %-6d %-10s  %s  %s", r.Offset, r.Outcome, cmp.Or(r.Type, r.Reason), r.Subject) })
		}
		err = redrive.Run(cmd.Context(), setup, options)
		switch {
		case err != nil, c.json:
		case execute:
			c.say("%d published, %d published before, %d left in quarantine.", counts[bridge.Published], counts[bridge.Duplicate], counts[redrive.Skipped])
		default:
			c.say("%d recognised, %d not. Nothing was published; add --execute to do it.", counts[redrive.Recognised], counts[redrive.Skipped])
		}
		return err
	})
}
