package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/reconcile"
	"github.com/hookbus/hookbus/bridge/server"
	"github.com/hookbus/hookbus/schema"
)

func (c *cli) backfill() *cobra.Command {
	var name string
	var types []string
	var execute bool
	var since moment
	until := moment{kafka.Latest, "latest"}
	cmd := &cobra.Command{
		Use:   "backfill",
		Short: "Ask a provider for the events of a range of time that never came",
		Long: "Compares an endpoint's topics with its provider's API, and shows what they lack. With --execute\n" +
			"it publishes that. It is safe to interrupt, and to run twice.",
		Example:     "  hookbus backfill --config hookbus.yaml --endpoint stripe --since 3d",
		Args:        cobra.NoArgs,
		Annotations: withoutSecrets,
	}
	flags := cmd.Flags()
	flags.StringVar(&name, "endpoint", "", "the endpoint's `name`")
	flags.Var(&since, "since", "the start of the range: a time, or a duration such as 3d")
	flags.Var(&until, "until", "its end")
	flags.StringSliceVar(&types, "type", nil, "list these `types` (default: api.types, and those that the endpoint has received)")
	flags.BoolVar(&execute, "execute", false, "publish the events; without it, only show them")
	_, _ = cmd.MarkFlagRequired("endpoint"), cmd.MarkFlagRequired("since") // Both exist.
	addOverrides(cmd, "database")
	return c.kafkaClient(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup) (err error) {
		options := server.BackfillOptions{Execute: execute, Types: types}
		if options.Endpoint, err = askable(setup, name, types); err != nil {
			return err
		}
		if options.Since, options.Until = time.UnixMilli(int64(since.Moment)), time.Now(); until.Moment != kafka.Latest {
			options.Until = time.UnixMilli(int64(until.Moment))
		}
		if since.Moment < 0 || !options.Since.Before(options.Until) {
			return errors.New("--since: give a time or a duration, such as 3d, that lies before --until")
		}
		return c.runBackfill(cmd.Context(), setup, options)
	})
}

func askable(setup *config.Setup, name string, types schema.Types) (*bridge.Endpoint, error) {
	endpoint, _, err := setup.Endpoint(name)
	switch {
	case err != nil:
		return nil, err
	case endpoint.Provider.API == nil:
		return nil, fmt.Errorf("%s has no API that hookbus can ask", endpoint.Provider.Name)
	case endpoint.API == nil:
		return nil, fmt.Errorf("the endpoint %s has no api in the configuration; give it the provider's key", endpoint.Name)
	case types != nil && endpoint.Provider.API.List == nil:
		return nil, fmt.Errorf("--type: has no effect, as %s has no list of events", endpoint.Provider.Name)
	}
	return endpoint, types.Check()
}

func (c *cli) runBackfill(ctx context.Context, setup *config.Setup, options server.BackfillOptions) error {
	var seen, missing, skipped int64
	progress := rate.Sometimes{Interval: 2 * time.Second}
	progress.Do(func() {}) // A short run says nothing.
	show := func() {
		progress.Do(func() { c.tell("looked at %s, and shown %s so far", humanize.Comma(seen), humanize.Comma(missing)) })
	}
	options.Progress = reconcile.Progress{Scanned: c.progress(), Seen: func() {
		seen++
		show()
	}}
	options.Skip = func(err error) {
		skipped++
		c.tell("left out: %v", err)
	}
	options.Report = func(e *schema.Event) error {
		missing++
		show()
		result := struct {
			ID        string    `json:"id"`
			Type      string    `json:"type"`
			Subject   string    `json:"subject"`
			Time      time.Time `json:"time"`
			Published bool      `json:"published"`
		}{e.ID, e.Type, e.Subject, e.Time.UTC(), options.Execute}
		return c.report(result, func() {
			c.say("%s  %s  %s  %s %s", result.Time.Format(time.RFC3339), e.Type, e.Subject, e.Action, e.Result)
		})
	}
	switch err := server.Backfill(ctx, setup, options); {
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted after %d events; it is safe to run again", missing)
	case err != nil && options.Execute:
		return fmt.Errorf("stopped after publishing %d; it is safe to run again: %w", missing, err)
	case err != nil, c.json:
		return err
	case options.Execute:
		c.say("Looked at %d, published %d, left out %d.", seen, missing, skipped)
	default:
		c.say("Looked at %d, found %d missing, left out %d. Nothing was published; add --execute to do it.", seen, missing, skipped)
	}
	return nil
}
