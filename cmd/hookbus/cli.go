package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/telemetry"
	"github.com/hookbus/hookbus/schema"
)

// cli is what the commands share.
type cli struct {
	stdout, stderr io.Writer
	file           string
	json           bool
	// source is where a client command has got its configuration.
	source config.Source
	// outputs are stdout and stderr, once serviceLog has wrapped them.
	outputs []*telemetry.Output
}

// overrides has the flags that stand for a configuration key.
var overrides = map[string]struct{ key, usage string }{
	"listen":       {"listen", "`address` of the endpoints"},
	"admin-listen": {"admin.listen", "`address` of the probes, metrics and console"},
	"database":     {"database.url", "the database's `URL`: postgres://… or sqlite:PATH"},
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
	return &config.Loader{
		File: c.file, Flags: flags, Reader: cmd.Annotations[needsNoSecrets] != "",
		Forwards: cmd.Name() == "forward", Asks: cmd.Name() == "sync" || cmd.Name() == "backfill",
	}
}

// needsNoSecrets is the annotation of a command that works without those of the endpoints.
const needsNoSecrets = "needs-no-secrets"

var withoutSecrets = map[string]string{needsNoSecrets: "true"}

// serveAdmin serves the probes and metrics of a command that is no bridge, until the server is closed.
func serveAdmin(admin *http.Server, setup *config.Setup) (address string, err error) {
	listener, err := net.Listen("tcp", setup.Config.Admin.Listen)
	if err != nil {
		return "", fmt.Errorf("%w\nChoose another --admin-listen", err)
	}
	go func() { _ = admin.Serve(listener) }() // It ends only when closed.
	return listener.Addr().String(), nil
}

// refuseEmptyFlags guards the commands that change something. There, an empty
// variable in a script must not stand for the default, which is often "all".
func refuseEmptyFlags(cmd *cobra.Command) (err error) {
	if cmd.Flags().Lookup("execute") != nil || cmd.Name() == "apply" {
		cmd.Flags().Visit(func(flag *pflag.Flag) {
			if text := flag.Value.String(); text == "" || text == "[]" {
				err = fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name)
			}
		})
	}
	return err
}

// client makes cmd a client of the bridge or of its Kafka. The default addresses
// are those of `hookbus dev`.
func (c *cli) client(cmd *cobra.Command, run func(cmd *cobra.Command, args []string, setup *config.Setup) error) *cobra.Command {
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c.source = c.loader(cmd)
		setup, err := config.Load(c.source)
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
func (c *cli) kafkaClient(cmd *cobra.Command, run func(cmd *cobra.Command, args []string, setup *config.Setup) error) *cobra.Command {
	addOverrides(cmd, "brokers")
	return c.client(cmd, run)
}

// moment is a flag that names a point in a log.
type moment struct {
	kafka.Moment
	text string
}

const momentUsage = "earliest, latest, a time such as 2026-03-01T09:00:00Z, or how long ago, such as 2h"

func (m *moment) String() string { return m.text }
func (m *moment) Type() string   { return "when" }

func (m *moment) Set(text string) (err error) {
	m.text = text
	m.Moment, err = kafka.ParseMoment(text, time.Now())
	return err
}

// checkTypes refuses a --type that could never match as it was meant to.
func checkTypes(cmd *cobra.Command) error {
	patterns, _ := cmd.Flags().GetStringSlice("type") // A command without the flag has none.
	if err := schema.Types(patterns).Check(); err != nil {
		return fmt.Errorf("--type: %w", err)
	}
	return nil
}
