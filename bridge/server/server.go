// Package server builds the bridge from a configuration, and runs, reloads and drains it.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/console"
	"github.com/hookbus/hookbus/bridge/receiver"
	"github.com/hookbus/hookbus/bridge/telemetry"
)

// readyAnyway is when the bridge turns ready without Kafka. A provider retries
// a 503, but an ingress with no ready replica may answer 404.
const readyAnyway = 10 * time.Second

// Options is what a bridge needs besides its configuration.
type Options struct {
	Log *slog.Logger
	// DroppedLines, if set, counts the lines that Log has lost.
	DroppedLines func() int64
	Version      string
	// Source is where a reload gets the configuration. Reload asks for one.
	Source config.Source
	Reload <-chan os.Signal
	// Dev opens the console to loopback host names without a token, and reads the
	// bodies of requests that fail the header checks, so that they can be captured.
	Dev bool
}

// Server is a bridge with its listeners.
type Server struct {
	*Core
	options         Options
	telemetry       *telemetry.Telemetry
	receiver        *receiver.Receiver
	console         *console.Console
	buffer          *buffer.Buffer
	public, private net.Listener
	ready           chan struct{}
	draining        atomic.Bool
}

// New binds the listeners. Run must follow.
func New(ctx context.Context, setup *config.Setup, options Options) (_ *Server, err error) {
	c := setup.Config
	if len(c.Endpoints) == 0 {
		return nil, config.ErrNoEndpoints
	}
	s := &Server{options: options, ready: make(chan struct{})}
	if s.telemetry, err = telemetry.New(ctx, options.Log, options.Version); err != nil {
		return nil, err
	}
	if s.Core, err = NewCore(setup, options.Log, s.telemetry); err != nil {
		return nil, err
	}
	if s.public, err = net.Listen("tcp", c.Listen); err != nil {
		s.Close()
		return nil, fmt.Errorf("listen: choose a free address: %w", err)
	}
	if s.private, err = net.Listen("tcp", c.Admin.Listen); err != nil {
		s.Close()
		return nil, errors.Join(fmt.Errorf("admin.listen: choose a free address: %w", err), s.public.Close())
	}
	for _, warning := range setup.Warnings() {
		s.log.Warn(warning)
	}
	s.telemetry.Expect(setup.Endpoints)
	if options.DroppedLines != nil {
		s.telemetry.CountDroppedLines(options.DroppedLines)
	}
	s.buffer = newBuffer(setup, s.redis.Client, nil)
	s.Pipeline.Buffer, s.checked = s.buffer, s.identify
	s.Pipeline.Mismatched = s.buffer.KeepRejected
	s.publisher.FailFast(c.Kafka.Timeout, s.buffer.Working)
	s.addConsole()
	s.receiver = receiver.New(s.Pipeline, c.Limits, setup.Receiver, s.telemetry)
	s.receiver.Dev = options.Dev
	return s, nil
}

// Address returns where the endpoints listen.
func (s *Server) Address() string { return s.public.Addr().String() }

// AdminAddress returns where the probes, metrics and console listen.
func (s *Server) AdminAddress() string { return s.private.Addr().String() }

// Setup returns the configuration in force.
func (s *Server) Setup() *config.Setup { return s.setup.Load() }

// Ready is closed when /readyz first says so.
func (s *Server) Ready() <-chan struct{} { return s.ready }

// Run serves until ctx ends, then drains. It returns early, with an error, if
// the topics turn out to be unsafe.
func (s *Server) Run(ctx context.Context) error {
	defer s.Close()
	// What deliveries depend on has to outlive them, and so ctx.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()

	public, senders := s.receiver.Server(s.isReady), s.receiver.Listener(s.public)
	s.telemetry.CountConnections(senders.Open, senders.Limit())
	if limit := senders.Limit(); limit < s.Setup().Config.Limits.Connections {
		s.log.Warn("the limit on open files is too low for limits.connections; raise it with ulimit -n", "connections", limit)
	}
	private := s.adminServer()
	defer private.Close()
	failed := make(chan error, 3)
	workers.Go(func() { failed <- senders.Serve(public) })
	workers.Go(func() { failed <- adminListener(s.private).Serve(private) })
	workers.Go(func() { s.telemetry.WatchStalls(background) })
	workers.Go(func() { s.store.Run(background) })
	workers.Go(func() { s.watch(background) })
	workers.Go(func() { s.console.Run(background) })
	workers.Go(func() {
		turnReady := sync.OnceFunc(func() { close(s.ready) })
		defer time.AfterFunc(readyAnyway, turnReady).Stop()
		if err := s.awaitTopics(background); err != nil {
			failed <- err
			return
		}
		s.log.Info("ready", "listen", s.Address(), "admin", s.AdminAddress(), "version", s.options.Version)
		turnReady()
		workers.Go(func() { s.publisher.Run(background) })
		s.keepTopics(background)
	})

	// The buffer stops taking events as soon as shutdown begins, and finishes those that it has.
	serving, stopServing := context.WithCancel(ctx)
	var buffering sync.WaitGroup
	defer buffering.Wait()
	defer stopServing()
	buffering.Go(func() {
		s.buffer.Run(serving, s.Pipeline, s.publisher.Outage, recoveries{s.telemetry.WatchBuffer(s.buffer.Status), s.console.Counter})
	})

	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
		s.drain()
	}
	return cmp.Or(err, s.finish(public))
}

// drain turns unready, and keeps serving while load balancers notice.
func (s *Server) drain() {
	period := s.Setup().Config.Shutdown.Drain
	s.log.Info("draining", "for", period.String())
	s.draining.Store(true)
	s.receiver.Drain()
	time.Sleep(period)
}

// finish answers the deliveries that are in flight.
func (s *Server) finish(public *http.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), public.ReadTimeout+s.Pipeline.Timeout+time.Second)
	defer cancel()
	if public.Shutdown(ctx) != nil {
		s.log.Warn("closing connections that did not finish in time")
	}
	flush, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	s.telemetry.Close(flush)
	return public.Close()
}

func (s *Server) isReady() bool {
	select {
	case <-s.ready:
		return !s.draining.Load()
	default:
		return false
	}
}
