package server

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/hookbus/hookbus/bridge/redis"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dedupe"
	"github.com/hookbus/hookbus/bridge/kafka/produce"
	"github.com/hookbus/hookbus/bridge/telemetry"
)

// Core is the pipeline on its servers: all of the bridge but its listeners.
type Core struct {
	// Pipeline may have its interfaces wrapped before it runs.
	Pipeline *bridge.Pipeline

	log       *slog.Logger
	setup     atomic.Pointer[config.Setup]
	publisher *produce.Publisher
	redis     *redis.Connection
	store     *dedupe.Store
	topicChecks
}

// NewCore returns a core, which connects on first use.
func NewCore(setup *config.Setup, log *slog.Logger, observer bridge.Observer) (*Core, error) {
	c := setup.Config
	options := c.Redis
	options.Timeout = min(options.Timeout, c.Kafka.Timeout/4) // A slow Redis must leave time to publish.
	connection, err := options.Open()
	if err != nil {
		return nil, err
	}
	publisher, err := produce.New(setup.Kafka, setup.Compression, observer)
	if err != nil {
		return nil, errors.Join(err, connection.Close())
	}
	store := dedupe.New(connection, c.Dedupe, observer)
	core := &Core{log: log, publisher: publisher, redis: connection, store: store, Pipeline: &bridge.Pipeline{
		Dedupe: store, Publisher: publisher, Observer: observer,
		Timeout: c.Kafka.Timeout, Window: c.Dedupe.Window, MaxWaiting: c.Limits.MaxWaiting(),
	}}
	core.setup.Store(setup)
	return core, nil
}

// StartPipeline verifies the topics and follows Kafka and Redis, for a command that
// publishes without serving. The caller must call stop.
func StartPipeline(ctx context.Context, setup *config.Setup) (_ *bridge.Pipeline, stop func(), err error) {
	quiet := slog.New(slog.DiscardHandler)
	observer, err := telemetry.New(ctx, quiet, "")
	if err != nil {
		return nil, nil, err
	}
	c, err := NewCore(setup, quiet, observer)
	if err != nil {
		observer.Close(ctx)
		return nil, nil, err
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	stop = func() {
		cancel()
		workers.Wait()
		c.Close()
		observer.Close(ctx)
	}
	if err := c.provisionCurrent(ctx); err != nil {
		stop()
		return nil, nil, err
	}
	workers.Go(func() { c.publisher.Run(running) })
	workers.Go(func() { c.keepTopics(running) })
	workers.Go(func() { c.store.Run(running) })
	return c.Pipeline, stop, nil
}

// Close releases the connections.
func (c *Core) Close() {
	c.store.Flush()
	_ = c.redis.Close() // Nothing is left to lose.
	c.publisher.Close()
}
