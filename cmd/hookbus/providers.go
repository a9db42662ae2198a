package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dev/trial"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/schema"
)

func (c *cli) providers() *cobra.Command {
	cmd := &cobra.Command{Use: "providers", Short: "List the providers, show a declaration, or test one", Args: cobra.NoArgs}
	cmd.AddCommand(c.providersShow(), c.providersTest())
	return c.client(cmd, func(_ *cobra.Command, _ []string, setup *config.Setup) error {
		type row struct {
			Name     string   `json:"name"`
			Origin   string   `json:"origin"`
			Needs    string   `json:"needs"`
			Families []string `json:"families"`
		}
		var all []row
		var rows [][]any
		for _, p := range setup.Providers {
			r := row{p.Name, "built in", auth.Needs(p), p.FamilyNames()}
			if !slices.Contains(registry.BuiltIn, p) {
				r.Origin = "your file"
			}
			all, rows = append(all, r), append(rows, []any{r.Name, r.Origin, r.Needs, strings.Join(r.Families, ", ")})
		}
		return c.report(all, func() { c.table("PROVIDER|ORIGIN|AN ENDPOINT NEEDS|FAMILIES", rows) })
	})
}

func (c *cli) providersShow() *cobra.Command {
	return &cobra.Command{
		Use:     "show NAME",
		Short:   "Print a provider's declaration, to start your own from",
		Example: "  hookbus providers show stripe > acme.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := c.loader(cmd).Load()
			if err != nil {
				return err
			}
			p, err := loaded.Providers.Named(args[0])
			if err != nil {
				return err
			}
			if p.Declaration == "" {
				return fmt.Errorf("%s is written in Go, so it has no declaration; try stripe", p.Name)
			}
			_, err = io.WriteString(c.stdout, p.Declaration)
			return err
		},
	}
}

func (c *cli) providersTest() *cobra.Command {
	var options trial.Options
	cmd := &cobra.Command{
		Use:   "test FILE [CAPTURE...]",
		Short: "Show what a declaration makes of captured requests, or of its own samples",
		Long: `Show what a declaration makes of captured requests, or of its own samples. It needs no servers.

FILE is a declaration, or the name of a built-in provider. A capture is a whole HTTP request,
or a body; the headers of NAME.body are read from NAME.headers, as "dev --capture" saves them.`,
		Example: `  hookbus providers test acme.yaml
  hookbus providers test acme.yaml captured/*.body --secret "$ACME_SECRET"`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print each event as JSON")
	cmd.Flags().StringVar(&options.Key, "secret", "", "check the captures' signatures with this `secret` or public key, or the one in file:PATH")
	cmd.Flags().StringVar(&options.URL, "url", "", "the registered `URL`, for a provider that signs it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("secret") && options.Key == "" {
			return errors.New("--secret is empty, so no signature would be checked; give it a value, or leave it out")
		}
		p, err := registry.BuiltIn.Named(args[0])
		if err != nil {
			if p, err = config.Declaration(args[0]); err != nil {
				return err
			}
		}
		findings, err := trial.Run(p, args[1:], options)
		if err != nil {
			return err
		}
		if err := c.report(findings, func() { c.printTrial(findings) }); err != nil {
			return err
		}
		if slices.ContainsFunc(findings, func(f trial.Finding) bool { return f.Failed }) {
			return errors.New("not every request would be published as an event; see the notes")
		}
		return nil
	}
	return cmd
}

func (c *cli) printTrial(findings []trial.Finding) {
	var rows [][]any
	for _, f := range findings {
		e, at := cmp.Or(f.Event, new(schema.Event)), ""
		if e.TimeSource == schema.TimeFromPayload {
			at = e.Time.Format(time.RFC3339Nano)
		}
		row := []any{f.Request}
		for _, cell := range []string{e.Type, e.Family, e.Subject, at, e.Status, money(e), e.PaymentID, meaning(e)} {
			row = append(row, cmp.Or(cell, "-"))
		}
		rows = append(rows, append(row, strings.Join(f.Notes, " ")))
	}
	c.table("REQUEST|TYPE|FAMILY|SUBJECT|TIME|STATUS|AMOUNT|PAYMENT|MEANING|NOTES", rows)
	gap := "\n"
	for _, f := range findings {
		if len(f.Unfilled) > 0 {
			fmt.Fprint(c.stdout, gap)
			c.say("%s, %s: found nothing for %s", f.Request, f.Event.Type, strings.Join(f.Unfilled, ", "))
			gap = ""
		}
	}
}
