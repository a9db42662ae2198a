package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/config"
)

// selection is the part of the buffer that a command works on.
type selection struct {
	*buffer.Buffer
	status *buffer.Status
	// rows has the chosen endpoints.
	rows []buffer.EndpointStatus
}

func (c *cli) buffer() *cobra.Command {
	var stuck bool
	cmd := &cobra.Command{
		Use: "buffer", Short: "Show the events that wait in Redis for Kafka", Args: cobra.NoArgs,
		Long: "Show how many events wait in Redis for Kafka, by endpoint. With --json or --stuck, list them.",
	}
	cmd.Flags().BoolVar(&stuck, "stuck", false, "list the events that cannot be published, and why")
	cmd.AddCommand(c.discard())

	return c.bufferClient(cmd, func(ctx context.Context, s selection) error {
		if !c.json && !stuck {
			c.summarise(s)
			return nil
		}
		listed, err := c.listEntries(ctx, s, func(e buffer.Entry) bool { return !stuck || e.Stuck || e.Problem != "" }, nil)
		if err == nil && listed == 0 && !c.json {
			c.say("No event is stuck.")
		}
		return err
	})
}

func (c *cli) discard() *cobra.Command {
	var ids []string
	var execute bool
	cmd := &cobra.Command{Use: "discard", Short: "Remove the stuck events from the buffer, unpublished", Args: cobra.NoArgs}
	cmd.Flags().StringSliceVar(&ids, "id", nil, "remove the events with these `ids` instead, stuck or not")
	cmd.Flags().BoolVar(&execute, "execute", false, "remove them; without it, only show them")

	return c.bufferClient(cmd, func(ctx context.Context, s selection) error {
		// A replica must agree, or the wrong --config would make every event look stuck.
		choose := func(e buffer.Entry) bool { return e.Stuck && e.Problem != "" }
		if len(ids) > 0 {
			choose = func(e buffer.Entry) bool {
				return slices.ContainsFunc(ids, func(id string) bool { return strings.EqualFold(id, e.ID) })
			}
		}
		var act func(string, []buffer.Entry) error
		if execute {
			act = s.Discard
		}
		listed, err := c.listEntries(ctx, s, choose, act)
		switch {
		case err != nil:
		case listed < len(ids):
			return fmt.Errorf("only %d of the %d ids are in the buffer", listed, len(ids))
		case c.json:
		case execute:
			c.say("%d discarded. Ask the provider to send them again.", listed)
		default:
			c.say("%d would be discarded. Nothing was removed; add --execute to do it.", listed)
		}
		return err
	})
}

// bufferClient is client, for a command that works on the buffer.
func (c *cli) bufferClient(cmd *cobra.Command, run func(context.Context, selection) error) *cobra.Command {
	endpoint := cmd.Flags().String("endpoint", "", "only the endpoint with this `name`")
	return c.client(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup) error {
		client, err := setup.Config.Redis.Client()
		if err != nil {
			return err
		}
		defer client.Close()
		s := selection{Buffer: setup.OpenBuffer(buffer.Fixed(client))}
		if s.status, err = s.Read(cmd.Context()); err != nil {
			// Not wrapped: the advice to start `hookbus dev` would be wrong, as its Redis is private.
			return fmt.Errorf("redis: %s\nGive this command the bridge's configuration, with --config", err.Error())
		}
		for _, row := range s.status.Endpoints {
			if *endpoint == "" || strings.EqualFold(*endpoint, row.Endpoint) {
				s.rows = append(s.rows, row)
			}
		}
		if len(s.rows) == 0 {
			return fmt.Errorf("--endpoint: %q is neither in the configuration nor in the buffer", *endpoint)
		}
		return run(cmd.Context(), s)
	})
}

func (c *cli) summarise(s selection) {
	var rows [][]any
	var stuck int64
	for _, row := range s.rows {
		oldest := "-"
		if !row.Oldest.IsZero() {
			oldest = max(time.Since(row.Oldest), 0).Round(time.Second).String()
		}
		rows = append(rows, []any{row.Endpoint, humanize.Comma(row.Events), humanize.IBytes(uint64(max(row.Bytes, 0))), oldest, humanize.Comma(row.Stuck)})
		stuck += row.Stuck
	}
	c.table("ENDPOINT|EVENTS|SIZE|OLDEST|STUCK", rows)
	if !s.status.Enabled {
		c.say("The buffer is off, as buffer.max is 0.")
	}
	if stuck > 0 {
		c.say("Add --stuck to see why events are stuck.")
	}
	for _, scope := range s.status.Others {
		c.say("Redis also holds a buffer for %s.", scope.Describe())
	}
}

// listEntries prints the chosen entries, having first given each page to act, if that is set.
func (c *cli) listEntries(ctx context.Context, s selection, choose func(buffer.Entry) bool, act func(endpoint string, page []buffer.Entry) error) (listed int, err error) {
	for _, row := range s.rows {
		err := s.List(ctx, row.Endpoint, func(page []buffer.Entry) error {
			page = slices.DeleteFunc(page, func(e buffer.Entry) bool { return !choose(e) })
			if act != nil {
				if err := act(row.Endpoint, page); err != nil {
					return err
				}
			}
			listed += len(page)
			for _, e := range page {
				what := cmp.Or(e.Problem, e.Type+"  "+e.Subject)
				if e.Stuck && e.Problem == "" {
					what += "  (a replica's configuration cannot open it, but this one can)"
				}
				if err := c.report(e, func() { c.say("%s  %s  %s  %s", e.Received.Format(clock), e.Endpoint, e.ID, what) }); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return listed, err
		}
	}
	return listed, nil
}
