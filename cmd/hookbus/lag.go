package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
)

func (c *cli) lag() *cobra.Command {
	var topics, groups []string
	cmd := &cobra.Command{Use: "lag", Short: "Show how far behind each consumer group is", Args: cobra.NoArgs}
	cmd.Flags().StringSliceVar(&topics, "topic", nil, "only these `topics`")
	cmd.Flags().StringSliceVar(&groups, "group", nil, "only these `groups`")

	return c.kafkaClient(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup) error {
		names, err := setup.Topics.Choose(topics)
		if err != nil {
			return err
		}
		cluster, err := admin.Open(setup.Kafka, kafka.CommandID)
		if err != nil {
			return err
		}
		defer cluster.Close()
		lags, err := cluster.Lag(cmd.Context(), names, groups...)
		if err != nil {
			return err
		}
		return c.report(lags, func() {
			var rows [][]any
			for _, lag := range lags {
				var note string
				if lag.Expired > 0 {
					note = fmt.Sprintf("retention removed %d more before they were read", lag.Expired)
				}
				rows = append(rows, []any{lag.Group, lag.Topic, lag.Lag, note})
			}
			if len(rows) == 0 {
				c.say("No group has committed an offset in these topics.")
			} else {
				c.table("GROUP|TOPIC|LAG|", rows)
			}
		})
	})
}
