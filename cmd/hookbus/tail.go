package main

import (
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

func (c *cli) tail() *cobra.Command {
	var topics, types []string
	var follow bool
	since := moment{kafka.Latest, "latest"}
	cmd := &cobra.Command{
		Use:     "tail",
		Short:   "Print events as they arrive, or from a point in time",
		Example: "  hookbus tail --since 2h --type 'yuno.payment.*' --json",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringSliceVar(&topics, "topic", nil, "only these `topics`")
	cmd.Flags().StringSliceVar(&types, "type", nil, "only these event `types`, in which * stands for anything")
	cmd.Flags().Var(&since, "since", momentUsage)
	cmd.Flags().BoolVar(&follow, "follow", true, "wait for more; with --follow=false, stop at the present")

	return c.kafkaClient(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup) error {
		names, err := setup.Topics.Choose(topics)
		if err != nil {
			return err
		}
		pool := setup.Kafka.Pool()
		defer pool.Close()
		spans, err := pool.Spans(cmd.Context(), names, since.Moment)
		if err != nil {
			return err
		}
		scanner := read.Scanner{Pool: pool, Progress: c.progress()}
		scan := scanner.Scan
		if follow {
			scan = scanner.Follow
			c.tell("following %d topics; Ctrl-C stops", len(names))
		}
		err = scan(cmd.Context(), spans, func(record read.Record) error {
			event, err := record.Event()
			switch {
			case err != nil:
				c.tell("%s at offset %d: %v", record.TopicPartition, record.Offset, err)
			case len(types) > 0 && !slices.ContainsFunc(types, func(pattern string) bool { return hasType(&event, pattern) }):
			case c.json:
				return c.envelope(record)
			default:
				c.say("%s  %s", event.RecordedTime.Format(clock), describe(&event))
			}
			return nil
		})
		if follow && cmd.Context().Err() != nil {
			return nil
		}
		return err
	})
}

// hasType matches a type, or a beginning of it, with or without its provider.
func hasType(event *schema.Event, pattern string) bool {
	pattern = strings.ToLower(pattern)
	for _, name := range []string{event.Type, strings.TrimPrefix(event.Type, event.Provider+".")} {
		if matched, _ := path.Match(pattern, name); matched || strings.HasPrefix(name, pattern+".") {
			return true
		}
	}
	return false
}
