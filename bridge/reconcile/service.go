package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/console/activity"
	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/telemetry/member"
)

// Service is the part of `hookbus sync` that asks. Each endpoint has a worker of its own, so that none holds up another.
type Service struct {
	options   payments.Options
	endpoints bridge.Endpoints
	tables    *payments.Tables
	log       *slog.Logger
	workers   []*worker
	counter   *activity.Counter
	waiting   atomic.Pointer[map[string]time.Time]
}

// NewService returns a service for those of the endpoints that have an API.
func NewService(options payments.Options, endpoints bridge.Endpoints, tables *payments.Tables, gate func(*bridge.Endpoint) apiclient.Gate, log *slog.Logger) *Service {
	s := &Service{counter: activity.NewCounter(nil), options: options, endpoints: endpoints, tables: tables, log: log}
	for _, endpoint := range endpoints {
		if endpoint.API != nil {
			s.workers = append(s.workers, newWorker(Asker{Endpoint: endpoint, Gate: gate(endpoint), Reader: tables.Reader, Tables: tables}, options, log, s.counter))
		}
	}
	return s
}

// Run works until ctx ends, once the tables exist. Whatever fails is logged, counted, shown on the board and tried again.
func (s *Service) Run(ctx context.Context, board activity.Board, start func(context.Context) (_ *bridge.Pipeline, stop func(), err error)) {
	if len(s.workers) == 0 {
		return
	}
	var sharing sync.WaitGroup
	defer sharing.Wait()
	sharing.Go(func() { board.Share(ctx, s.counter) })
	pipeline, stop, err := start(ctx)
	for wait := (pause.Backoff{Next: time.Second, Max: time.Minute}); err != nil; pipeline, stop, err = start(ctx) {
		for _, w := range s.workers {
			w.ended(ctx, taskCheck, fmt.Errorf("preparing to publish: %w", err))
		}
		if !wait.Wait(ctx) {
			return
		}
	}
	defer stop()
	var tasks sync.WaitGroup
	defer tasks.Wait()
	for _, w := range s.workers {
		w.start(ctx, pipeline, &tasks)
	}
	s.keepSweeping(ctx)
}

// keepSweeping takes at most a twentieth of the database's time.
func (s *Service) keepSweeping(ctx context.Context) {
	warning := rate.Sometimes{Interval: repeatEvery}
	for ctx.Err() == nil {
		began := time.Now()
		limited, cancel := context.WithTimeout(ctx, taskTimeout)
		waiting, err := s.tables.Waiting(limited)
		if s.waiting.Store(&waiting); err == nil {
			err = s.tables.Sweep(limited, s.endpoints, s.options.Overdue)
		}
		cancel()
		wait := min(s.options.Overdue/3, time.Minute)
		if err == nil {
			wait = max(wait, 20*time.Since(began))
		} else if ctx.Err() == nil {
			warning.Do(func() { s.log.Warn("looking for overdue payments", "error", err) })
		}
		pause.For(ctx, wait)
	}
}

// Collect adds the service's metrics.
func (s *Service) Collect(scrape member.Scrape) {
	waiting := *cmp.Or(s.waiting.Load(), new(map[string]time.Time))
	for _, w := range s.workers {
		name := w.Endpoint.Name
		for kind, count := range w.events {
			scrape.Counter("api_events_total", "Events that only the provider's API supplied.", count.Load(), "endpoint", name, "kind", string(kind))
		}
		for key, count := range w.tasks {
			scrape.Counter("api_tasks_total", "Checks, fetches and listings, by outcome.", count.Load(), "endpoint", name, "task", key.task, "outcome", key.outcome)
		}
		scrape.Counter("api_skipped_total", "Listed events that were too large, or not understood.", w.skipped.Load(), "endpoint", name)
		var delay time.Duration
		if due, isWaiting := waiting[w.Endpoint.Source()]; isWaiting {
			delay = time.Since(due)
		}
		scrape.Gauge("api_delay_seconds", "How long the oldest fetch that is due has waited.", delay.Seconds(), "endpoint", name)
	}
}
