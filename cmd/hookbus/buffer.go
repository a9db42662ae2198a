package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/server"
)

func (c *cli) buffer() *cobra.Command {
	var stuck bool
	cmd := &cobra.Command{
		Use: "buffer", Short: "Show the events that wait in Redis for Kafka", Args: cobra.NoArgs,
		Long: "Show how many events wait in Redis for Kafka, by endpoint. With --json, --stuck or --from, list them.",
	}
	cmd.Flags().BoolVar(&stuck, "stuck", false, "list the events that cannot be published, and why")
	cmd.AddCommand(c.publishBuffered(), c.discard())

	return c.bufferClient(cmd, func(ctx context.Context, s *selection) error {
		if !c.json && !stuck && s.from == "" {
			c.summarise(s)
			return nil
		}
		listed, err := c.listEntries(ctx, s, func(e buffer.Entry) bool { return !stuck || e.Stuck || e.Problem != "" }, false)
		if err == nil && listed == 0 && stuck && !c.json {
			c.say("No event is stuck.")
		}
		return err
	})
}

func (c *cli) publishBuffered() *cobra.Command {
	var execute bool
	cmd := &cobra.Command{
		Use: "publish", Short: "Publish the buffered events that a change of configuration left behind", Args: cobra.NoArgs,
		Example: `  hookbus buffer publish --from 5f0c2a7e
  hookbus buffer publish --redis redis://old-host:6379 --execute`,
	}
	cmd.Flags().BoolVar(&execute, "execute", false, "publish them to this configuration's topics; without it, only show them")
	c.bufferClient(cmd, func(ctx context.Context, s *selection) error {
		if len(s.queues) == 0 && s.status.LeftBehind() > 0 {
			return errors.New("nothing there was stored under this configuration; choose what was left behind with --from, as `hookbus buffer` names it")
		}
		if !execute {
			listed, err := c.listEntries(ctx, s, func(buffer.Entry) bool { return true }, false)
			if err == nil && !c.json {
				if s.from != "" && listed > 0 {
					c.say("They were stored under %s. Make sure that those were this deployment's settings.", s.queues[0].Owner)
				}
				c.say("%d would be published to the Kafka at %s. Nothing was changed; add --execute to do it.", listed, strings.Join(s.setup.Kafka.Brokers, ","))
			}
			return err
		}
		if err := s.elsewhere(); err != nil {
			return err
		}
		pipeline, stop, err := server.StartPipeline(ctx, s.setup)
		if err != nil {
			return err
		}
		defer stop()
		published, failure := s.Publish(ctx, pipeline, s.queues)
		left, err := s.recount(ctx)
		if err = cmp.Or(err, c.report(map[string]int64{"published": published, "left": left}, func() { c.say("%d published.", published) })); err != nil || left == 0 {
			return err
		}
		return fmt.Errorf("%d are left, as %w\nThey are unchanged", left, cmp.Or(failure, errHeld))
	})
	cmd.MarkFlagsOneRequired("from", "redis")
	return cmd
}

var errHeld = errors.New("a replica took them, or set them aside, moments ago")

func (c *cli) discard() *cobra.Command {
	var ids []string
	var execute bool
	cmd := &cobra.Command{Use: "discard", Short: "Remove the stuck events from the buffer, unpublished", Args: cobra.NoArgs}
	cmd.Flags().StringSliceVar(&ids, "id", nil, "remove the events with these `ids` instead, stuck or not")
	cmd.Flags().BoolVar(&execute, "execute", false, "remove them; without it, only show them")

	return c.bufferClient(cmd, func(ctx context.Context, s *selection) error {
		if s.elsewhere() != nil && len(ids) == 0 {
			return c.forgetElsewhere(ctx, s, execute)
		}
		// A replica must agree, or the wrong --config would make every event look stuck.
		choose := func(e buffer.Entry) bool { return s.from != "" || e.Stuck && e.Problem != "" }
		if len(ids) > 0 {
			choose = func(e buffer.Entry) bool {
				return slices.ContainsFunc(ids, func(id string) bool { return strings.EqualFold(id, e.ID) })
			}
		}
		listed, err := c.listEntries(ctx, s, choose, execute)
		if err == nil && execute {
			_, err = s.recount(ctx)
		}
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

// forgetElsewhere is discard, for the events of a Redis that is gone.
func (c *cli) forgetElsewhere(ctx context.Context, s *selection, execute bool) error {
	outcome := "would no longer be counted. Nothing was changed; add --execute to do it."
	if execute {
		if err := s.forget(ctx, s.queues); err != nil {
			return err
		}
		outcome = "are no longer counted. Ask the provider to send them again."
	}
	return c.report(s.queues, func() { c.say("%d events in the Redis at %s %s", s.events(), s.queues[0].Redis, outcome) })
}

func (c *cli) summarise(s *selection) {
	var rows, others [][]any
	var stuck int64
	for _, row := range s.status.Endpoints {
		if s.takes(row.Endpoint) {
			rows = append(rows, []any{row.Endpoint, humanize.Comma(row.Events), humanize.IBytes(uint64(max(row.Bytes, 0))), age(row.Oldest), humanize.Comma(row.Stuck)})
			stuck += row.Stuck
		}
	}
	c.table("ENDPOINT|EVENTS|SIZE|OLDEST|STUCK", rows)
	if !s.status.Enabled {
		c.say("The buffer is off, as buffer.max is 0.")
	}
	if s.status.Rejected > 0 {
		c.say("Rejected requests that are kept in case a secret is wrong: %s.", humanize.Comma(s.status.Rejected))
	}
	if stuck > 0 {
		c.say("Add --stuck to see why events are stuck.")
	}

	for _, q := range s.status.Others {
		state := "another deployment's"
		if q.LeftBehind {
			state = "left behind"
		}
		others = append(others, []any{q.Name, q.Endpoint, humanize.Comma(q.Events), age(q.Oldest), state, q.Where()})
	}
	if len(others) > 0 {
		c.say("")
		c.table("NAME|ENDPOINT|EVENTS|OLDEST|STATE|STORED UNDER", others)
	}
	if s.status.LeftBehind() > 0 {
		c.say("If what was left behind is this deployment's, see `hookbus buffer publish --from NAME`.")
	}
}

func age(oldest time.Time) string {
	if oldest.IsZero() {
		return "-"
	}
	return max(time.Since(oldest), 0).Round(time.Second).String()
}

// listEntries prints the chosen entries, having first discarded them if it is to.
func (c *cli) listEntries(ctx context.Context, s *selection, choose func(buffer.Entry) bool, discard bool) (listed int, err error) {
	if err := s.elsewhere(); err != nil {
		return 0, err
	}
	for _, q := range s.queues {
		err := q.List(ctx, func(page []buffer.Entry) error {
			page = slices.DeleteFunc(page, func(e buffer.Entry) bool { return !choose(e) })
			if discard {
				if err := q.Discard(page); err != nil {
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
