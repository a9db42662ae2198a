package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/server/check"
)

func (c *cli) check() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate the configuration, Kafka and Redis, and say what to fix",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var found check.Findings
			if setup, err := config.Load(c.loader(cmd)); err != nil {
				found = check.Findings{{Level: check.Failure, Area: "config", Message: err.Error()}}
			} else {
				found = check.Run(cmd.Context(), setup)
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
