package main

import (
	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/server"
)

func (c *cli) health() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "health",
		Short:       "Ask the local bridge or sync whether it is ready, as a container's health check",
		Args:        cobra.NoArgs,
		Annotations: withoutSecrets,
		RunE: func(cmd *cobra.Command, _ []string) error {
			loaded, err := c.loader(cmd).Load()
			if err != nil {
				return err
			}
			if err := server.Probe(cmd.Context(), loaded.Admin.Listen); err != nil {
				return err
			}
			c.say("ready")
			return nil
		},
	}
	addOverrides(cmd, "admin-listen")
	return cmd
}
