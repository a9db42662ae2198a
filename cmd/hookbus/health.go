package main

import (
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"
)

func (c *cli) health() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Ask the local bridge whether it is ready, as a container's health check",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			loaded, err := c.loader(cmd).Load()
			if err != nil {
				return err
			}
			response, err := (&http.Client{Timeout: 3 * time.Second}).Get("http://" + local(loaded.Admin.Listen) + "/readyz")
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("not ready: /readyz answered %d", response.StatusCode)
			}
			c.say("ready")
			return nil
		},
	}
	addOverrides(cmd, "admin-listen")
	return cmd
}
