package main

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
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

	return c.kafkaReader(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup, reader *read.Reader) error {
		ctx := cmd.Context()
		names, err := chooseTopics(cmd.Context(), setup, reader, topics)
		if err != nil {
			return err
		}
		spans, err := reader.Spans(ctx, names, since.Moment, kafka.Latest)
		if err != nil {
			return err
		}
		out := bufio.NewWriterSize(c.stdout, 64<<10)
		joiner := history.Joiner{Emit: func(d *history.Delivery) error { return c.printDelivery(out, d) }}
		visit := func(record read.Record) error {
			delivery, err := history.NewDelivery(record)
			if err != nil {
				c.tellUnreadable(record, err)
			} else if schema.Types(types).Match(delivery.Event.Type) {
				return joiner.Add(delivery)
			}
			return nil
		}
		scanner := c.scanner(reader)
		scanner.Tick = func() error { return cmp.Or(joiner.Tick(), out.Flush()) }
		if follow {
			c.tell("following %d topics; Ctrl-C stops", len(names))
			if err = scanner.Follow(ctx, names, spans, visit); ctx.Err() != nil {
				err = nil
			}
		} else {
			err = scanner.Scan(ctx, spans, visit)
		}
		return cmp.Or(err, joiner.Flush(), out.Flush())
	})
}

func (c *cli) printDelivery(out *bufio.Writer, d *history.Delivery) error {
	if !c.json {
		line := fmt.Sprintf("%s  %s  %s%s", d.Event.RecordedTime.Format(clock), describe(&d.Event), strings.Join(d.Topics, ","), provenance(d.Record))
		_, err := fmt.Fprintln(out, printable(line))
		return err
	}
	if headers.ReadRedelivery(d.Record.Headers) != nil { // An envelope could not show that it is a copy.
		return nil
	}
	if note := provenance(d.Record); note != "" {
		c.tell("%s%s", d.Event.ID, note)
	}
	line, err := d.Record.AppendLine(out.AvailableBuffer())
	if err != nil {
		c.tellUnreadable(d.Record, err)
		return nil
	}
	_, err = out.Write(line)
	return err
}

func (c *cli) tellUnreadable(record read.Record, err error) {
	c.tell("%s at offset %d: %v%s", record.TopicPartition, record.Offset, err, provenance(record))
}

// provenance explains a record that the bridge did not write.
func provenance(record read.Record) string {
	if letter := headers.ReadDeadLetter(record.Headers); letter != nil {
		return "  " + failure(*letter)
	}
	if redelivery := headers.ReadRedelivery(record.Headers); redelivery != nil {
		return "  a copy, redelivered to group " + redelivery.Group
	}
	return ""
}

func failure(letter headers.DeadLetter) string {
	return fmt.Sprintf("failed in group %s at %s/%d offset %d: %s", letter.Group, letter.Topic, letter.Partition, letter.Offset, letter.Error)
}
