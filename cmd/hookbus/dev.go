package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dev"
	"github.com/hookbus/hookbus/bridge/dev/embedded"
	"github.com/hookbus/hookbus/bridge/server"
	"github.com/hookbus/hookbus/bridge/telemetry"
)

const (
	devKafka          = "127.0.0.1:9092"
	devSessionTimeout = 6 * time.Second
)

type devFlags struct {
	kafkaListen, dataDir, captureDir, forwardURL string
	topics                                       []string
}

func (c *cli) dev() *cobra.Command {
	var f devFlags
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run the bridge and sync with an embedded broker, Redis and SQLite, on loopback",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			address, err := dev.Loopback(f.kafkaListen)
			if err != nil {
				return fmt.Errorf("--kafka-listen: %w", err)
			}
			for _, dir := range []string{f.dataDir, cmp.Or(f.captureDir, f.dataDir)} {
				if err := os.MkdirAll(dir, 0o700); err != nil {
					return err
				}
			}
			database, err := filepath.Abs(filepath.Join(f.dataDir, "payments.db"))
			if err != nil {
				return err
			}
			servers, err := embedded.Start(address, f.dataDir)
			if err != nil {
				return fmt.Errorf("%w\nChoose another --kafka-listen or --data-dir", err)
			}
			defer servers.Close()
			return c.runDev(cmd.Context(), &f, dev.Source{Source: c.loader(cmd), Servers: servers, Database: database})
		},
	}
	addOverrides(cmd, "listen", "admin-listen")
	flags := cmd.Flags()
	flags.StringVar(&f.kafkaListen, "kafka-listen", devKafka, "`address` of the embedded broker")
	flags.StringVar(&f.dataDir, "data-dir", ".hookbus", "`directory` in which the records and the payments are kept")
	flags.StringVar(&f.captureDir, "capture", "", "`directory` in which to save each delivery, for hookbus verify")
	flags.StringVar(&f.forwardURL, "forward", "", "post every event to the service at this `URL`, as hookbus forward does")
	flags.StringSliceVar(&f.topics, "topic", nil, "with --forward, post these `topics` instead, such as payments")
	return cmd
}

func (c *cli) runDev(ctx context.Context, f *devFlags, source dev.Source) error {
	setup, err := config.Load(source)
	if err != nil {
		return err
	}
	log, err := c.serviceLog(telemetry.LogOptions{Level: "info", Format: "text"})
	if err != nil {
		return err
	}
	log = slog.New(dev.Log{Handler: log.Handler()})
	forward, err := c.devForwarder(f.forwardURL, f.topics, setup, log)
	if err != nil {
		return err
	}
	running, err := server.New(ctx, setup, server.Options{Log: log, DroppedLines: c.droppedLines, Version: buildVersion(), Source: source, Reload: hangups(), Dev: true})
	if err != nil {
		return err
	}
	// The cluster's id changes with the spelling of --data-dir, though its records and its database stay together.
	syncing, err := server.NewSync(running.Setup, log, server.SyncOptions{SessionTimeout: devSessionTimeout, TakeOver: true})
	if err != nil {
		return err
	}
	defer syncing.Close()
	printer := &devPrinter{Observer: running.Pipeline.Observer, cli: c, server: running, captureDir: f.captureDir}
	running.Pipeline.Observer = printer

	all, ctx := errgroup.WithContext(ctx)
	all.Go(func() error { return running.Run(ctx) })
	all.Go(func() error {
		select {
		case <-ctx.Done():
			return nil
		case <-running.Ready():
		}
		all.Go(func() error { return syncing.Run(ctx) })
		select {
		case <-ctx.Done():
			return nil
		case <-syncing.Prepared():
		}
		printer.welcome(f)
		return forward(ctx)
	})
	return all.Wait()
}

// devPrinter shows each delivery, and saves it if asked to.
type devPrinter struct {
	bridge.Observer
	*cli
	server     *server.Server
	captureDir string
	mu         sync.Mutex
}

func (p *devPrinter) welcome(f *devFlags) {
	p.mu.Lock()
	defer p.mu.Unlock()
	setup := p.server.Setup()
	names, base := slices.Sorted(maps.Keys(setup.Endpoints)), setup.BaseURL(p.server.Address())
	p.say("hookbus dev is ready")
	p.say("")
	for _, name := range names {
		p.say("  %-9s %s", name, config.EndpointURL(base, name))
	}
	p.say("  %-9s %s (records are kept in %s)", "kafka", setup.Kafka.Brokers[0], f.dataDir)
	p.say("  %-9s sqlite:%s", "payments", filepath.Join(f.dataDir, "payments.db"))
	p.say("  %-9s http://%s/", "console", p.server.AdminAddress())
	if f.forwardURL != "" {
		p.say("  %-9s %s", "forward", f.forwardURL)
	}

	first := setup.Endpoints[setup.Config.Endpoints[0].Name]
	send, tail := "send "+first.Name+" --file body.json", "tail --since 1h"
	if samples := first.Provider.Catalog; len(samples) > 0 {
		send = "send " + first.Name + " " + samples[0].Name
	}
	if p.file != "" {
		send += " --config " + p.file
	}
	if p.file != "" || p.server.Address() != "127.0.0.1:8080" {
		send += " --url " + base
	}
	if setup.Kafka.Brokers[0] != devKafka || p.file != "" {
		tail += " --brokers " + setup.Kafka.Brokers[0]
	}
	program := os.Args[0]
	if strings.Contains(program, "go-build") {
		program = "go run ./cmd/hookbus"
	}
	p.say("")
	p.say("Try, in another terminal:")
	p.say("  %s %s", program, send)
	p.say("  %s %s", program, tail)
	if admin := p.server.AdminAddress(); admin != config.Default().Admin.Listen {
		p.say("  %s payments --admin-listen %s", program, admin)
	} else {
		p.say("  %s payments", program)
	}
	p.say("")
}

func (p *devPrinter) Ended(report *bridge.Report) {
	p.Observer.Ended(report)
	p.mu.Lock()
	defer p.mu.Unlock()
	line := func(outcome bridge.Outcome, what string) {
		p.say("%s  %-11s  %s", time.Now().Format(time.TimeOnly), outcome, what)
	}
	if !report.Authentic {
		line(report.Outcome(), fmt.Sprintf("%s: %v", report.HTTP.URL.Path, report.Err))
	}
	for _, result := range report.Results {
		switch {
		case result.Buffered:
			line("buffered", fmt.Sprintf("%s: %v", report.HTTP.URL.Path, result.Err))
		case result.Err != nil:
			line(result.Outcome, fmt.Sprintf("%s: %v", report.HTTP.URL.Path, result.Err))
		default:
			line(result.Outcome, describe(&result.Event.Event))
		}
	}

	if p.captureDir == "" || report.Body == nil {
		return
	}
	if base, err := dev.Capture(p.captureDir, p.server.Setup(), report); err != nil {
		p.tell("not captured: %v", err)
	} else if report.Outcome() == bridge.Rejected {
		p.say("          to see why: hookbus verify %s %s.body", report.Endpoint.Name, base)
	}
}
