package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hookbus/hookbus/bridge/app"
	"github.com/hookbus/hookbus/bridge/bus"
	"github.com/hookbus/hookbus/bridge/config"
)

// cli is what the commands share.
type cli struct {
	stdout, stderr io.Writer
	file           string
	json           bool
}

// overrides has the flags that stand for a configuration key.
var overrides = map[string]struct{ key, usage string }{
	"listen":       {"listen", "`address` of the endpoints"},
	"admin-listen": {"admin.listen", "`address` of the probes, metrics and console"},
	"brokers":      {"kafka.brokers", "Kafka `addresses`, separated by commas"},
}

func addOverrides(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().String(name, "", overrides[name].usage)
	}
}

func (c *cli) loader(cmd *cobra.Command) *config.Loader {
	flags := map[string]*pflag.Flag{}
	for name, override := range overrides {
		if flag := cmd.Flags().Lookup(name); flag != nil {
			flags[override.key] = flag
		}
	}
	return &config.Loader{File: c.file, Flags: flags, Providers: app.Providers}
}

// client makes cmd a client of the bridge or of its Kafka. With no
// configuration, what it is given matches a running `hookbus dev`.
func (c *cli) client(cmd *cobra.Command, run func(cmd *cobra.Command, args []string, setup *app.Setup) error) *cobra.Command {
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		loaded, err := c.loader(cmd).Load()
		if err != nil {
			return err
		}
		setup, err := app.NewSetup(app.WithDevEndpoints(loaded))
		if err != nil {
			return err
		}
		if err = run(cmd, args, setup); errors.Is(err, syscall.ECONNREFUSED) && c.file == "" {
			return fmt.Errorf("%w\nStart `hookbus dev`, or point this command elsewhere with --config", err)
		}
		return err
	}
	return cmd
}

// kafkaClient is client, for a command that talks to Kafka.
func (c *cli) kafkaClient(cmd *cobra.Command, run func(cmd *cobra.Command, args []string, setup *app.Setup) error) *cobra.Command {
	addOverrides(cmd, "brokers")
	return c.client(cmd, run)
}

// chooseTopics resolves --topic flags, which may leave out a name's beginning:
// yuno.payment for webhooks.yuno.payment. Without any, it is all topics.
func chooseTopics(setup *app.Setup, given []string) ([]string, error) {
	declared := setup.Topics.Names()
	if len(given) == 0 {
		return declared, nil
	}
	var chosen []string
	for _, name := range given {
		matches := slices.DeleteFunc(slices.Clone(declared), func(topic string) bool { return !strings.HasSuffix(topic, "."+name) })
		switch {
		case slices.Contains(declared, name) || len(matches) == 0: // It may be a topic of the user's own.
			chosen = append(chosen, name)
		case len(matches) == 1:
			chosen = append(chosen, matches[0])
		default:
			return nil, fmt.Errorf("--topic: %q could be %s", name, strings.Join(matches, " or "))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(chosen))), nil
}

// moment is a flag that names a point in a log.
type moment struct {
	bus.Moment
	text string
}

const momentUsage = "earliest, latest, a time such as 2026-03-01T09:00:00Z, or how long ago, such as 2h"

func (m *moment) String() string { return m.text }
func (m *moment) Type() string   { return "when" }

func (m *moment) Set(text string) (err error) {
	m.text = text
	m.Moment, err = bus.ParseMoment(text, time.Now())
	return err
}
