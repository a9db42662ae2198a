package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/server"
)

func (c *cli) sync() *cobra.Command {
	var options server.SyncOptions
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Keep each payment's current state in SQL, and publish its changes",
		Long: "Folds the providers' events into the tables payments and transactions, and publishes each\n" +
			"change to webhooks.payments. Where an endpoint has an api, it asks the provider for what the\n" +
			"webhooks missed. Several processes may share the work.",
		Example:     "  HOOKBUS_DATABASE_URL=postgres://hookbus@localhost/hookbus hookbus sync --config hookbus.yaml",
		Args:        cobra.NoArgs,
		Annotations: withoutSecrets,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Topics, "topic", nil, "read only these `topics`, such as redacted ones (default: all that can hold payments)")
	flags.DurationVar(&options.SessionTimeout, "session-timeout", 30*time.Second, "how long a crashed member keeps its partitions")
	flags.BoolVar(&options.TakeOver, "take-over", false, "use a database that belonged to another cluster or topic, and publish all its payments here")
	addOverrides(cmd, "admin-listen", "database")
	c.kafkaClient(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup) error {
		log, err := c.serviceLog(setup.Config.Log)
		if err != nil {
			return err
		}
		process := server.Syncer{Source: c.source, Reload: hangups(), Log: log, Options: options}
		admin, err := process.Start(setup)
		if err != nil {
			return err
		}
		defer admin.Close()
		address, err := serveAdmin(admin, setup)
		if err != nil {
			return err
		}
		log.Info("starting", "version", buildVersion(), "admin", address)
		return process.Run(cmd.Context())
	})
	_ = flags.MarkHidden("json") // The log's format is log.format.
	return cmd
}
