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
	var syncOnly bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check the configuration, the servers and the API keys, and say what to fix",
		Example: `  hookbus check --config hookbus.yaml
  hookbus check --config hookbus.yaml --sample yuno.payment.purchase`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			loader := c.loader(cmd)
			loader.Reader, loader.Asks = syncOnly, true
			setup, err := config.Load(loader)
			var unread check.Findings
			if err != nil && !syncOnly { // The bridge's own environment should not have the API keys.
				unread, loader.Asks = check.UnreadKeys(err), false
				setup, err = config.Load(loader)
			}
			switch {
			case err != nil:
				return c.printFindings(check.Mistakes(err))
			case syncOnly:
				return c.printFindings(check.Sync(cmd.Context(), setup))
			case sample != "":
				return c.printSample(setup, sample)
			}
			return c.printFindings(append(check.Run(cmd.Context(), setup), unread...))
		},
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	cmd.Flags().StringVar(&sample, "sample", "", "instead of checking the servers, show a sample event of this `type` as each topic would get it")
	cmd.Flags().BoolVar(&syncOnly, "sync", false, "check only what hookbus sync needs, as where it has its own Kafka user and no webhook secret")
	cmd.MarkFlagsMutuallyExclusive("sample", "sync")
	addOverrides(cmd, "brokers", "database")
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
