package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/app"
)

func (c *cli) check() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate the configuration, Kafka and Redis, and say what to fix",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var found app.Findings
			if setup, err := app.Load(c.loader(cmd)); err != nil {
				found = app.Findings{{Level: app.Failure, Area: "config", Message: err.Error()}}
			} else {
				found = setup.Check(cmd.Context())
			}
			err := c.report(found, func() {
				for _, finding := range found {
					c.say("%-7s  %-6s  %s", finding.Level, finding.Area, finding.Message)
				}
			})
			if found.Failed() {
				return errors.New("the check failed")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	addOverrides(cmd, "brokers")
	return cmd
}
