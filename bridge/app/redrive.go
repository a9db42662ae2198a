package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/bus"
	"github.com/hookbus/hookbus/bridge/bus/stream"
	"github.com/hookbus/hookbus/bridge/telemetry"
	"github.com/hookbus/hookbus/schema"
)

// The outcomes of a redrive that are not those of a delivery.
const (
	// Recognised is a body that would be published, in a preview.
	Recognised bridge.Outcome = "recognised"
	// Skipped is a record that cannot be redriven, for the Reason given.
	Skipped bridge.Outcome = "skipped"
)

// Redriven is what became of one record of the quarantine.
type Redriven struct {
	bus.Place
	Offset  int64          `json:"offset"`
	Outcome bridge.Outcome `json:"outcome"`
	ID      string         `json:"id,omitempty"`
	Type    string         `json:"type,omitempty"`
	Subject string         `json:"subject,omitempty"`
	Reason  string         `json:"reason,omitempty"`
}

// Redrive runs the quarantine's bodies through today's normalizers and, with
// execute, publishes those that are now understood. It stops at the first that
// cannot be published.
func (s *Setup) Redrive(ctx context.Context, from bus.Moment, execute bool, progress func(done, total int64), report func(Redriven) error) error {
	quiet := slog.New(slog.DiscardHandler)
	observer, err := telemetry.New(ctx, quiet, "")
	if err != nil {
		return err
	}
	defer observer.Close(ctx)
	c, err := newCore(s, quiet, observer)
	if err != nil {
		return err
	}
	defer c.close()
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if execute {
		if err := c.provision(ctx, s); err != nil {
			return err
		}
		workers.Go(func() { c.publisher.Run(ctx) })
		workers.Go(func() { c.store.Run(ctx) })
	}

	spans, err := c.pool.Spans(ctx, []string{s.Topics.Quarantine()}, from)
	if err != nil {
		return err
	}
	return stream.Scanner{Pool: c.pool, Progress: progress}.Scan(ctx, spans, func(record stream.Record) error {
		result := Redriven{Place: record.Place, Offset: record.Offset, Outcome: Skipped}
		d, err := s.salvage(record)
		if err != nil {
			result.Reason = err.Error()
			return report(result)
		}
		if d.Outcome = Recognised; execute {
			if c.Pipeline.Deliver(d); d.Err != nil {
				return fmt.Errorf("%s at offset %d was not published; it is safe to run again: %w", record.Place, record.Offset, d.Err)
			}
		}
		result.Outcome, result.ID, result.Type, result.Subject = d.Outcome, d.Event.ID, d.Event.Type, d.Event.Subject
		return cmp.Or(report(result), ctx.Err())
	})
}

// salvage makes a delivery of a quarantined body, if it is now understood.
func (s *Setup) salvage(record stream.Record) (*bridge.Delivery, error) {
	origin, err := record.Event()
	if err != nil {
		return nil, err
	}
	configured := s.Site.Endpoints[path.Base(origin.Source)]
	switch {
	case origin.Type != schema.TypeQuarantined:
		return nil, errors.New("it is not a quarantined body")
	case configured == nil || configured.Source() != origin.Source:
		return nil, fmt.Errorf("its endpoint, %s, is not in the configuration", origin.Source)
	}
	endpoint := *configured
	endpoint.Auth = verifiedOnReceipt{}
	d := &bridge.Delivery{Endpoint: &endpoint, Body: origin.DataBase64, Received: time.Now(), Origin: &origin}
	if d.Normalize(); d.Event.Type == schema.TypeQuarantined {
		return nil, errors.New(d.Event.Reason)
	}
	return d, nil
}

// verifiedOnReceipt vouches for a quarantined body: only authentic ones get there.
type verifiedOnReceipt struct{}

func (verifiedOnReceipt) Screen(*bridge.Delivery) error                  { return nil }
func (verifiedOnReceipt) Verify(context.Context, *bridge.Delivery) error { return nil }
