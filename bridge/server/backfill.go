package server

import (
	"context"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/reconcile"
	"github.com/hookbus/hookbus/schema"
)

// BackfillOptions describes a run of `hookbus backfill`.
type BackfillOptions struct {
	Endpoint     *bridge.Endpoint
	Since, Until time.Time
	// Types, if any, are listed in place of the endpoint's.
	Types schema.Types
	// Execute publishes what is missing. Without it, that is only reported.
	Execute  bool
	Progress reconcile.Progress
	// Report is told of each event that is missing, or was.
	Report func(*schema.Event) error
	Skip   func(error)
}

// Backfill asks an endpoint's provider for what a range of time lacks.
func Backfill(ctx context.Context, setup *config.Setup, options BackfillOptions) error {
	connection, err := setup.Config.Redis.Open()
	if err != nil {
		return err
	}
	defer connection.Close()
	reader, err := read.Open(setup.Kafka, kafka.CommandID)
	if err != nil {
		return err
	}
	defer reader.Close()
	asker := reconcile.Asker{Endpoint: options.Endpoint, Gate: Gates(setup, connection)(options.Endpoint), Reader: reader, Skip: options.Skip}
	if setup.Config.Database.URL != "" && options.Endpoint.Provider.API.List == nil {
		database, err := payments.Open(setup.Config.Database, false)
		if err != nil {
			return err
		}
		defer database.Close()
		if asker.Tables, err = database.Follow(ctx, reader); err != nil {
			return err
		}
	}
	asker.Publish = func(_ context.Context, event *bridge.Event, _ reconcile.Kind) error {
		return options.Report(&event.Event)
	}
	if options.Execute {
		pipeline, stop, err := StartPipeline(ctx, setup)
		if err != nil {
			return err
		}
		defer stop()
		asker.Publish = func(ctx context.Context, event *bridge.Event, _ reconcile.Kind) error {
			if published, err := reconcile.Ingest(ctx, pipeline, event); !published {
				return err
			}
			return options.Report(&event.Event)
		}
	}
	return asker.Backfill(ctx, options.Since, options.Until, options.Types, options.Progress)
}
