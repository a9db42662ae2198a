package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	stdlog "log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/admin"
	"github.com/hookbus/hookbus/bridge/bus"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/receiver"
	"github.com/hookbus/hookbus/bridge/secret"
	"github.com/hookbus/hookbus/bridge/telemetry"
	"github.com/hookbus/hookbus/bridge/topics"
)

// readyAnyway is when the bridge turns ready without Kafka. A provider retries
// a 503, but an ingress with no ready replica may answer 404.
const readyAnyway = 10 * time.Second

// Source gives the configuration, and says when it has changed.
type Source interface {
	Load() (*config.Config, error)
	Changed() bool
}

// Options is what a bridge needs besides its configuration.
type Options struct {
	Log     *slog.Logger
	Version string
	// Source is where a reload gets the configuration. Reload asks for one.
	Source Source
	Reload <-chan os.Signal
	// Dev opens the console to loopback host names without a token, and reads the
	// bodies of deliveries that their headers already condemn, so that they can be captured.
	Dev bool
}

// App is a bridge with its listeners.
type App struct {
	*core
	options         Options
	telemetry       *telemetry.Telemetry
	receiver        *receiver.Receiver
	public, private net.Listener
	ready           chan struct{}
	draining        atomic.Bool
}

// New binds the listeners. Run must follow.
func New(ctx context.Context, setup *Setup, options Options) (_ *App, err error) {
	c := setup.Config
	if len(c.Endpoints) == 0 {
		return nil, errNoEndpoints
	}
	a := &App{options: options, ready: make(chan struct{})}
	if a.telemetry, err = telemetry.New(ctx, options.Log, options.Version); err != nil {
		return nil, err
	}
	if a.core, err = newCore(setup, options.Log, a.telemetry); err != nil {
		return nil, err
	}
	if a.public, err = net.Listen("tcp", c.Listen); err != nil {
		a.close()
		return nil, fmt.Errorf("listen: choose a free address: %w", err)
	}
	if a.private, err = net.Listen("tcp", c.Admin.Listen); err != nil {
		a.close()
		return nil, errors.Join(fmt.Errorf("admin.listen: choose a free address: %w", err), a.public.Close())
	}
	var found Findings
	setup.checkEndpoints(&found)
	for _, finding := range found {
		if finding.Level == Warning {
			a.log.Warn(finding.Message)
		}
	}
	a.telemetry.Expect(setup.Site.Endpoints)
	a.receiver = receiver.New(a.Pipeline, c.Limits, setup.Site)
	a.receiver.SkipScreen = options.Dev
	return a, nil
}

// Address returns where the endpoints listen.
func (a *App) Address() string { return a.public.Addr().String() }

// AdminAddress returns where the probes, metrics and console listen.
func (a *App) AdminAddress() string { return a.private.Addr().String() }

// Setup returns the configuration in force.
func (a *App) Setup() *Setup { return a.setup.Load() }

// Ready is closed when /readyz first says so.
func (a *App) Ready() <-chan struct{} { return a.ready }

// Run serves until ctx ends, then drains. It returns early, with an error, if
// the topics turn out to be unsafe.
func (a *App) Run(ctx context.Context) error {
	defer a.close()
	// What deliveries depend on has to outlive them, and so ctx.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()

	public := a.receiver.Server(stdlog.New(telemetry.NewLimited(a.log), "", 0))
	private := a.adminServer()
	defer private.Close()
	failed := make(chan error, 3)
	workers.Go(func() { failed <- public.Serve(a.receiver.Listener(a.public)) })
	workers.Go(func() { failed <- private.Serve(a.private) })
	workers.Go(func() { a.store.Run(background) })
	workers.Go(func() { a.watch(background) })
	workers.Go(func() {
		turnReady := sync.OnceFunc(func() { close(a.ready) })
		defer time.AfterFunc(readyAnyway, turnReady).Stop()
		if err := a.awaitTopics(background); err != nil {
			failed <- err
			return
		}
		a.log.Info("ready", "listen", a.Address(), "admin", a.AdminAddress(), "version", a.options.Version)
		turnReady()
		workers.Go(func() { a.publisher.Run(background) })
		a.keepTopics(background)
	})

	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
		a.drain()
	}
	return cmp.Or(err, a.finish(public))
}

// drain turns unready, and keeps serving while load balancers notice.
func (a *App) drain() {
	period := a.Setup().Config.Shutdown.Drain
	a.log.Info("draining", "for", period.String())
	a.draining.Store(true)
	a.receiver.Drain()
	time.Sleep(period)
}

// finish answers the deliveries that are in flight.
func (a *App) finish(public *http.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), public.ReadTimeout+a.Pipeline.Timeout+time.Second)
	defer cancel()
	if public.Shutdown(ctx) != nil {
		a.log.Warn("closing connections that did not finish in time")
	}
	flush, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	a.telemetry.Close(flush)
	return public.Close()
}

func (a *App) isReady() bool {
	select {
	case <-a.ready:
		return !a.draining.Load()
	default:
		return false
	}
}

func (a *App) adminServer() *http.Server {
	return (&admin.Admin{
		Ready: a.isReady, Metrics: a.telemetry.Handler(), Local: a.options.Dev,
		Token: func() secret.Value { return a.Setup().Config.Admin.Token },
		Console: admin.Console{
			Version: a.options.Version, Pool: a.pool, Up: a.telemetry.Up,
			Source: func() (bus.Connection, topics.Set) { return a.Setup().Kafka, a.Setup().Topics },
		},
	}).Server()
}
