package payments

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/telemetry/member"
)

// Admin returns the server of the probes and metrics. more adds to the metrics.
func (s *Sync) Admin(more func(member.Scrape)) *http.Server {
	collect := func(scrape member.Scrape) {
		s.collect(scrape)
		more(scrape)
	}
	return member.Admin(&s.monitor, "hookbus_sync_", collect, func(context.Context) error {
		if !s.databaseUp.Load() {
			return errors.New("the database does not answer")
		}
		select {
		case <-s.prepared:
			return nil
		default:
			return errors.New("the tables are being prepared, or restored from the topic")
		}
	})
}

// keepCensus counts the payments now and then. That reads the whole table, so it takes at most a fiftieth of the time.
func (s *Sync) keepCensus(ctx context.Context) {
	for ctx.Err() == nil {
		began := time.Now()
		limited, cancel := context.WithTimeout(ctx, 5*time.Minute)
		census, err := s.writer.Census(limited, s.config.Overdue)
		cancel()
		wait := tendEvery
		if s.census.Store(census); err == nil {
			wait = max(wait, 50*time.Since(began))
		}
		pause.For(ctx, wait)
	}
}

func (s *Sync) collect(scrape member.Scrape) {
	counts := &s.writer.counts
	for outcome, count := range map[string]int64{"folded": counts.folded.Load(), "ignored": counts.ignored.Load(), "unusable": counts.unusable.Load()} {
		scrape.Counter("records_total", "Records that were read, by outcome.", count, "outcome", outcome)
	}
	scrape.Counter("changes_total", "Changes that were published.", counts.published.Load())
	scrape.Flag("database_up", "Whether the database answers.", s.databaseUp.Load())
	census := s.census.Load()
	if census == nil {
		return
	}
	for _, count := range census.States {
		scrape.Gauge("payments", "Payments in the table.", float64(count.Payments), "provider", count.Provider, "state", string(count.State))
	}
	for provider, overdue := range census.Overdue {
		scrape.Gauge("overdue_payments", "Payments that have been pending for longer than sync.overdue.", float64(overdue.Payments), "provider", provider)
		scrape.Gauge("oldest_overdue_seconds", "How long ago the oldest of them was last heard of.", overdue.Age().Seconds(), "provider", provider)
	}
}
