package main

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/server/check"
)

func (c *cli) check() *cobra.Command {
	var sample string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check the configuration, Kafka and Redis, and say what to fix",
		Example: `  hookbus check --config hookbus.yaml
  hookbus check --config hookbus.yaml --sample yuno.payment.purchase`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			setup, err := config.Load(c.loader(cmd))
			switch {
			case err != nil:
				return c.printFindings(check.Mistakes(err))
			case sample != "":
				return c.printSample(setup, sample)
			}
			return c.printFindings(check.Run(cmd.Context(), setup))
		},
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	cmd.Flags().StringVar(&sample, "sample", "", "instead of checking the servers, show a sample event of this `type` as each topic would get it")
	addOverrides(cmd, "brokers")
	return cmd
}

func (c *cli) printFindings(found check.Findings) error {
	err := c.report(found, func() {
		for _, finding := range found {
			c.say("%-7s  %-6s  %s", finding.Level, finding.Area, finding.Message)
		}
	})
	if found.Failed() {
		return errors.New("the check failed")
	}
	return err
}

func (c *cli) printSample(setup *config.Setup, eventType string) error {
	records, err := check.Sample(setup, eventType)
	if err != nil {
		return err
	}
	return c.report(records, func() {
		for _, record := range records {
			c.say("# %s, from the endpoint %s", record.Topic, record.Endpoint)
			text, _ := json.MarshalIndent(record.Event, "", "  ") // An envelope is always JSON.
			for line := range strings.SplitSeq(string(text), "\n") {
				c.say("%s", line)
			}
		}
	})
}
