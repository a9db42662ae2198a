package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/server"
)

func (c *cli) serve() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the bridge on Kafka and Redis",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			reload := hangups()
			source := c.loader(cmd)
			setup, err := config.Load(source)
			if err != nil {
				return err
			}
			log, err := c.serviceLog(setup.Config.Log)
			if err != nil {
				return err
			}
			server.TuneCollector(setup.Config.Limits)
			bridge, err := server.New(cmd.Context(), setup, server.Options{Log: log, DroppedLines: c.droppedLines, Version: buildVersion(), Source: source, Reload: reload})
			if err != nil {
				return err
			}
			return bridge.Run(cmd.Context())
		},
	}
	addOverrides(cmd, "listen", "admin-listen", "brokers")
	return cmd
}

func hangups() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	return signals
}

// ignoreHangups keeps a command that cannot reload from ending at the signal that asks it to.
func ignoreHangups(log *slog.Logger) {
	signals := hangups()
	go func() {
		for range signals {
			log.Warn("this command does not reload; restart it to use a new configuration")
		}
	}()
}
