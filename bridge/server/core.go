package server

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dedupe"
	"github.com/hookbus/hookbus/bridge/kafka/produce"
)

// Core is the pipeline on its servers: all of the bridge but its listeners.
type Core struct {
	// Pipeline may have its interfaces wrapped before it runs.
	Pipeline *bridge.Pipeline

	log       *slog.Logger
	setup     atomic.Pointer[config.Setup]
	publisher *produce.Publisher
	store     *dedupe.Store
	topicChecks
}

// NewCore returns a core, which connects on first use.
func NewCore(setup *config.Setup, log *slog.Logger, observer bridge.Observer) (*Core, error) {
	c := setup.Config
	redis := c.Redis
	redis.Timeout = min(redis.Timeout, c.Kafka.Timeout/4) // A slow Redis must leave time to publish.
	store, err := dedupe.New(redis, c.Dedupe, observer)
	if err != nil {
		return nil, err
	}
	publisher, err := produce.New(setup.Kafka, setup.Compression, observer)
	if err != nil {
		store.Close()
		return nil, err
	}
	core := &Core{log: log, publisher: publisher, store: store, Pipeline: &bridge.Pipeline{
		Dedupe: store, Publisher: publisher, Observer: observer,
		Timeout: c.Kafka.Timeout, Window: c.Dedupe.Window, MaxWaiting: c.Limits.MaxWaiting(),
	}}
	core.setup.Store(setup)
	return core, nil
}

// Start verifies the topics and follows Kafka and Redis, for a command that
// publishes without serving. The caller must call stop.
func (c *Core) Start(ctx context.Context) (stop func(), err error) {
	if err := c.provisionCurrent(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	workers.Go(func() { c.publisher.Run(ctx) })
	workers.Go(func() { c.keepTopics(ctx) })
	workers.Go(func() { c.store.Run(ctx) })
	return func() { cancel(); workers.Wait() }, nil
}

// Close releases the connections.
func (c *Core) Close() {
	c.store.Close()
	c.publisher.Close()
}
