package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka/groups"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

func (c *cli) lag() *cobra.Command {
	var topics, names []string
	cmd := &cobra.Command{Use: "lag", Short: "Show how far behind each consumer group is", Args: cobra.NoArgs}
	cmd.Flags().StringSliceVar(&topics, "topic", nil, "only these `topics`")
	cmd.Flags().StringSliceVar(&names, "group", nil, "only these `groups`")

	return c.kafkaReader(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup, reader *read.Reader) error {
		chosen, err := chooseTopics(cmd.Context(), setup, reader, topics)
		if err != nil {
			return err
		}
		lags, err := groups.Offsets{Reader: reader}.Lag(cmd.Context(), chosen, names...)
		if err != nil {
			return err
		}
		return c.report(lags, func() {
			var rows [][]any
			for _, lag := range lags {
				rows = append(rows, []any{lag.Group, lag.Topic, lag.Lag, lag.Members, lag.State, lagNotes(lag)})
			}
			if len(rows) == 0 {
				c.say("No group reads these topics, or has committed an offset in them.")
			} else {
				c.table("GROUP|TOPIC|LAG|MEMBERS|STATE|", rows)
			}
		})
	})
}

func lagNotes(lag groups.Lag) string {
	var notes []string
	if lag.Overdue > 0 {
		notes = append(notes, fmt.Sprintf("%d have waited for over a minute", lag.Overdue))
	}
	if lag.Committed && lag.Uncommitted > 0 {
		notes = append(notes, fmt.Sprintf("%d are in partitions where it has not committed", lag.Uncommitted))
	}
	if lag.Expired > 0 {
		notes = append(notes, fmt.Sprintf("retention removed %d more before they were read", lag.Expired))
	}
	return strings.Join(notes, "; ")
}
