package server

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dedupe"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
	"github.com/hookbus/hookbus/bridge/kafka/produce"
)

const (
	provisionTimeout = 30 * time.Second
	provisionGap     = 500 * time.Millisecond
)

// Core is the pipeline on its servers: all of the bridge but its listeners.
type Core struct {
	// Pipeline may have its interfaces wrapped before it runs.
	Pipeline *bridge.Pipeline

	log       *slog.Logger
	setup     atomic.Pointer[config.Setup]
	pool      *kafka.Pool
	publisher *produce.Publisher
	store     *dedupe.Store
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
	pool := setup.Kafka.Pool()
	publisher := produce.New(pool, setup.Compression, observer)
	core := &Core{log: log, pool: pool, publisher: publisher, store: store, Pipeline: &bridge.Pipeline{
		Dedupe: store, Publisher: publisher, Observer: observer,
		Timeout: c.Kafka.Timeout, Window: c.Dedupe.Window, MaxWaiting: c.Limits.MaxWaiting(),
	}}
	core.setup.Store(setup)
	return core, nil
}

// Start verifies the topics and follows Kafka and Redis, for a command that
// publishes without serving. The caller must call stop.
func (c *Core) Start(ctx context.Context) (stop func(), err error) {
	if err := c.provision(ctx, c.setup.Load()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	workers.Go(func() { c.publisher.Run(ctx) })
	workers.Go(func() { c.store.Run(ctx) })
	return func() { cancel(); workers.Wait() }, nil
}

// Close releases the connections.
func (c *Core) Close() {
	c.store.Close()
	c.pool.Close()
}

// provision verifies a setup's topics, creating those that are missing, and
// opens them to the publisher.
func (c *Core) provision(ctx context.Context, setup *config.Setup) error {
	ctx, cancel := context.WithTimeout(ctx, provisionTimeout)
	defer cancel()
	cluster, err := admin.Open(setup.Kafka, kafka.BridgeID)
	if err != nil {
		return err
	}
	defer cluster.Close()
	plan, err := cluster.Ensure(ctx, setup.Topics, setup.MaxRecord(), setup.Config.Kafka.CreateTopics)
	if err != nil {
		return err
	}
	for _, warning := range plan.Warnings() {
		c.log.Warn(warning)
	}
	return c.publisher.Refresh(ctx, setup.Topics.Names()...)
}

// awaitTopics provisions until Kafka answers. It fails if the answer is no.
func (c *Core) awaitTopics(ctx context.Context) error {
	for {
		err := c.provision(ctx, c.setup.Load())
		switch {
		case err == nil, ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, admin.ErrUnsafe), !kafka.Temporary(err):
			return err
		}
		c.Pipeline.Observer.Exchanged(bridge.Kafka, 0, err)
		pause.For(ctx, provisionGap)
	}
}

// keepTopics provisions again whenever a topic goes missing.
func (c *Core) keepTopics(ctx context.Context) {
	var last string
	for pause.For(ctx, provisionGap) {
		select {
		case <-ctx.Done():
		case <-c.publisher.Changed():
			if err := c.provision(ctx, c.setup.Load()); err == nil {
				last = ""
			} else if err.Error() != last && ctx.Err() == nil {
				last = err.Error()
				c.log.Error("the topics have changed and could not be restored", "error", err)
			}
		}
	}
}
