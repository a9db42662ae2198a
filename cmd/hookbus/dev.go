package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"os"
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

const devKafka = "127.0.0.1:9092"

func (c *cli) dev() *cobra.Command {
	var kafkaListen, dataDir, captureDir, forwardURL string
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run the bridge with an embedded broker and Redis, on loopback",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			address, err := dev.Loopback(kafkaListen)
			if err != nil {
				return fmt.Errorf("--kafka-listen: %w", err)
			}
			for _, dir := range []string{dataDir, cmp.Or(captureDir, dataDir)} {
				if err := os.MkdirAll(dir, 0o700); err != nil {
					return err
				}
			}
			servers, err := embedded.Start(address, dataDir)
			if err != nil {
				return fmt.Errorf("%w\nChoose another --kafka-listen or --data-dir", err)
			}
			defer servers.Close()

			source := dev.Source{Source: c.loader(cmd), Servers: servers}
			setup, err := config.Load(source)
			if err != nil {
				return err
			}
			log, err := c.serviceLog(telemetry.LogOptions{Level: "info", Format: "text"})
			if err != nil {
				return err
			}
			log = slog.New(dev.Log{Handler: log.Handler()})
			forward, err := c.devForwarder(forwardURL, setup, log)
			if err != nil {
				return err
			}
			running, err := server.New(cmd.Context(), setup, server.Options{Log: log, DroppedLines: c.droppedLines, Version: buildVersion(), Source: source, Reload: hangups(), Dev: true})
			if err != nil {
				return err
			}
			printer := &devPrinter{Observer: running.Pipeline.Observer, cli: c, server: running, captureDir: captureDir}
			running.Pipeline.Observer = printer
			both, ctx := errgroup.WithContext(cmd.Context())
			both.Go(func() error { return running.Run(ctx) })
			both.Go(func() error {
				select {
				case <-ctx.Done():
					return nil
				case <-running.Ready():
					printer.welcome(dataDir, forwardURL)
					return forward(ctx)
				}
			})
			return both.Wait()
		},
	}
	addOverrides(cmd, "listen", "admin-listen")
	cmd.Flags().StringVar(&kafkaListen, "kafka-listen", devKafka, "`address` of the embedded broker")
	cmd.Flags().StringVar(&dataDir, "data-dir", ".hookbus", "`directory` in which the broker keeps its records")
	cmd.Flags().StringVar(&captureDir, "capture", "", "`directory` in which to save each delivery, for hookbus verify")
	cmd.Flags().StringVar(&forwardURL, "forward", "", "post every event to the service at this `URL`, as hookbus forward does")
	return cmd
}

// devPrinter shows each delivery, and saves it if asked to.
type devPrinter struct {
	bridge.Observer
	*cli
	server     *server.Server
	captureDir string
	mu         sync.Mutex
}

func (p *devPrinter) welcome(dataDir, forwardURL string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	setup := p.server.Setup()
	names, base := slices.Sorted(maps.Keys(setup.Endpoints)), setup.BaseURL(p.server.Address())
	p.say("hookbus dev is ready")
	p.say("")
	for _, name := range names {
		p.say("  %-9s %s", name, config.EndpointURL(base, name))
	}
	p.say("  %-9s %s (records are kept in %s)", "kafka", setup.Kafka.Brokers[0], dataDir)
	p.say("  %-9s http://%s/", "console", p.server.AdminAddress())
	if forwardURL != "" {
		p.say("  %-9s %s", "forward", forwardURL)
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
