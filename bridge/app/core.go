package app

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/bus"
	"github.com/hookbus/hookbus/bridge/bus/cluster"
	"github.com/hookbus/hookbus/bridge/bus/publish"
	"github.com/hookbus/hookbus/bridge/dedupe"
	"github.com/hookbus/hookbus/bridge/internal/pause"
)

const (
	provisionTimeout = 30 * time.Second
	provisionGap     = 500 * time.Millisecond
)

// core is the pipeline on its servers: all of the bridge but its listeners.
type core struct {
	// Pipeline may have its interfaces wrapped before it runs.
	Pipeline *bridge.Pipeline

	log       *slog.Logger
	setup     atomic.Pointer[Setup]
	pool      *bus.Pool
	publisher *publish.Publisher
	store     *dedupe.Store
}

func newCore(setup *Setup, log *slog.Logger, observer bridge.Observer) (*core, error) {
	c := setup.Config
	redis := c.Redis
	redis.Timeout = min(redis.Timeout, c.Kafka.Timeout/4) // A slow Redis must leave time to publish.
	store, err := dedupe.New(redis, c.Dedupe, observer)
	if err != nil {
		return nil, err
	}
	pool := setup.Kafka.Pool()
	publisher := publish.New(pool, setup.compression, observer)
	core := &core{log: log, pool: pool, publisher: publisher, store: store, Pipeline: &bridge.Pipeline{
		Dedupe: store, Publisher: publisher, Observer: observer,
		Timeout: c.Kafka.Timeout, Window: c.Dedupe.Window, MaxWaiting: c.Limits.MaxWaiting(),
	}}
	core.setup.Store(setup)
	return core, nil
}

func (c *core) close() {
	c.store.Close()
	c.pool.Close()
}

// provision verifies a setup's topics, creating those that are missing, and
// opens them to the publisher.
func (c *core) provision(ctx context.Context, setup *Setup) error {
	ctx, cancel := context.WithTimeout(ctx, provisionTimeout)
	defer cancel()
	kafka := cluster.Open(setup.Kafka)
	defer kafka.Close()
	plan, err := kafka.Ensure(ctx, setup.Topics, setup.MaxRecord(), setup.Config.Kafka.CreateTopics)
	if err != nil {
		return err
	}
	for _, warning := range plan.Warnings() {
		c.log.Warn(warning)
	}
	return c.publisher.Refresh(ctx, setup.Topics.Names()...)
}

// awaitTopics provisions until Kafka answers. It fails if the answer is no.
func (c *core) awaitTopics(ctx context.Context) error {
	for {
		err := c.provision(ctx, c.setup.Load())
		switch {
		case err == nil, ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, cluster.ErrUnsafe), !bus.Temporary(err):
			return err
		}
		c.Pipeline.Observer.Exchanged(bridge.Kafka, 0, err)
		pause.For(ctx, provisionGap)
	}
}

// keepTopics provisions again whenever a topic goes missing.
func (c *core) keepTopics(ctx context.Context) {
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
