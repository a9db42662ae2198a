package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/config"
)

// Syncer runs sync, and starts it afresh when its configuration changes. It publishes
// as the bridge does, so it must follow the bridge's routes and redaction.
type Syncer struct {
	Source  config.Source
	Reload  <-chan os.Signal
	Log     *slog.Logger
	Options SyncOptions

	current *Sync
	admin   atomic.Pointer[http.Server]
}

// Start prepares the first run, and returns the server of the probes and metrics. Run must follow.
func (s *Syncer) Start(setup *config.Setup) (*http.Server, error) {
	if err := s.use(setup, nil); err != nil {
		return nil, err
	}
	admin := s.current.Admin()
	admin.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.admin.Load().Handler.ServeHTTP(w, r) })
	return admin, nil
}

func (s *Syncer) use(setup *config.Setup, outdated error) (err error) {
	if s.current, err = NewSync(func() *config.Setup { return setup }, s.Log, s.Options); err == nil {
		s.current.outdated, s.Options.TakeOver = outdated, false
		s.admin.Store(s.current.Admin())
	}
	return err
}

// Run works until ctx ends, and fails only for what needs a person.
func (s *Syncer) Run(ctx context.Context) error {
	for {
		if err := s.runUntilChanged(ctx); err != nil || ctx.Err() != nil {
			return err
		}
		setup, outdated := s.load()
		if outdated != nil {
			s.Log.Error("reload failed; the tables go on under the old configuration, and no provider is asked", "error", outdated)
			setup, outdated = s.current.setup, errors.New("the configuration has changed to one with mistakes")
		} else {
			s.Log.Info("configuration reloaded")
		}
		if err := s.use(setup, outdated); err != nil {
			return err
		}
	}
}

func (s *Syncer) load() (*config.Setup, error) {
	c, err := s.Source.Load()
	if err != nil {
		return nil, err
	}
	if ignored := keepFixed(c, s.current.setup.Config); len(ignored) > 0 {
		s.Log.Warn("some changes take a restart", "keys", ignored)
	}
	return config.NewSetup(c)
}

func (s *Syncer) runUntilChanged(ctx context.Context) error {
	defer s.current.Close()
	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	watching.Go(func() {
		s.awaitChange(ctx)
		stop()
	})
	return s.current.Run(ctx)
}

// awaitChange looks more often than the bridge does, so that sync is the first to stop using an old configuration.
func (s *Syncer) awaitChange(ctx context.Context) {
	for !s.Source.Changed() {
		select {
		case <-time.After(250 * time.Millisecond):
		case <-s.Reload:
			return
		case <-ctx.Done():
			return
		}
	}
}
