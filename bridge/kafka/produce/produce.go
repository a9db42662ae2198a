// Package produce writes records to Kafka by group commit, and waits for all
// in-sync replicas. It speaks through kafka-go's protocol layer, because a
// kafkago.Writer closes its batches on a timer and queues without bound.
package produce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/groupcommit"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
)

// Publisher implements bridge.Publisher. It publishes only to the topics that
// Admit has opened, and follows their leaders only while Run is running.
type Publisher struct {
	pool        *kafka.Pool
	locator     atomic.Pointer[locator]
	compression kafkago.Compression
	observer    bridge.Observer

	routing atomic.Pointer[routing]
	stale   chan struct{}
	outages outages
	watch
}

// New returns a publisher, which connects on first use.
func New(conn kafka.Connection, compression kafkago.Compression, observer bridge.Observer) (*Publisher, error) {
	locator, err := newLocator(conn)
	if err != nil {
		return nil, err
	}
	p := &Publisher{
		pool: conn.Pool(), compression: compression, observer: observer,
		stale: make(chan struct{}, 1),
		watch: watch{changed: make(chan struct{}, 1)},
	}
	p.locator.Store(locator)
	p.routing.Store(new(routing))
	return p, nil
}

// Reconnect changes the credentials. Requests that are under way finish with the old ones.
func (p *Publisher) Reconnect(conn kafka.Connection) error {
	locator, err := newLocator(conn)
	if err != nil {
		return err
	}
	p.pool.Reconnect(conn)
	time.AfterFunc(metadataTimeout, p.locator.Swap(locator).client.Close)
	notify(p.stale)
	return nil
}

// Close releases the connections.
func (p *Publisher) Close() {
	p.pool.Close()
	p.locator.Load().client.Close()
}

// Locate implements bridge.Publisher.
func (p *Publisher) Locate(ctx context.Context, routes []bridge.Route) (bridge.Destination, error) {
	return p.locate(ctx, routes, time.Time{})
}

// Relocate implements bridge.Publisher. Calls at the same time share a request.
func (p *Publisher) Relocate(ctx context.Context, routes []bridge.Route) (bridge.Destination, error) {
	return p.locate(ctx, routes, time.Now())
}

func (p *Publisher) locate(ctx context.Context, routes []bridge.Route, since time.Time) (destination bridge.Destination, err error) {
	target := func() kafka.TopicPartition { return lookupOf(routes) }
	err = p.persist(ctx, target, "the topic could not be looked up in time", func() error {
		routing, err := p.routingSince(ctx, since)
		if err != nil {
			return err
		}
		for _, route := range routes {
			if _, err := routing.leaders(route.Topic); err != nil {
				return fmt.Errorf("%s: %w", route.Topic, err)
			}
		}
		destination = routing.Destination
		return nil
	})
	return destination, err
}

// Publish implements bridge.Publisher. It tries until the deadline that ctx
// must have. An attempt whose reply is lost may leave a second copy.
func (p *Publisher) Publish(ctx context.Context, record bridge.Record) error {
	alone := false
	target := func() kafka.TopicPartition { return p.partitionOf(record) }
	err := p.persist(ctx, target, "no acknowledgement in time", func() error {
		for {
			switch err := p.attempt(ctx, record, alone); {
			case errors.Is(err, errBatchRefused):
				alone = true
			case !errors.Is(err, errRequeue):
				return err
			}
		}
	})
	if err != nil {
		return fmt.Errorf("%s: %w", record.Topic, err)
	}
	return nil
}

// persist is repeat, unless the target is known to be failing.
func (p *Publisher) persist(ctx context.Context, target func() kafka.TopicPartition, late string, attempt func() error) error {
	return p.outages.guard(ctx, target, func() error { return p.repeat(ctx, late, attempt) })
}

// repeat repeats an attempt until it succeeds, fails for good, or ctx ends.
func (p *Publisher) repeat(ctx context.Context, late string, attempt func() error) error {
	var cause error
	for wait := (pause.Backoff{Next: 10 * time.Millisecond, Max: 100 * time.Millisecond}); ; {
		err := attempt()
		switch _, refused := errors.AsType[refusal](err); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("%s: %w", late, cmp.Or(cause, err))
		case refused, !kafka.Temporary(err), errors.Is(err, groupcommit.ErrFull):
			return err
		}
		cause = err
		notify(p.stale)
		wait.Wait(ctx)
	}
}

// refusal is a failure that will outlast the delivery, which is therefore
// answered at once. The record was not sent.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func (p *Publisher) attempt(ctx context.Context, record bridge.Record, alone bool) error {
	leaders, err := p.routing.Load().leaders(record.Topic)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	key := []byte(record.Key)
	partition := kafka.Partition(key, len(leaders))
	if leaders[partition] == nil {
		return fmt.Errorf("partition %d: %w", partition, kafkago.LeaderNotAvailable)
	}
	deadline, _ := ctx.Deadline()
	return leaders[partition].send(ctx, &entry{
		key: key, value: borrowedValue{parts: record.Value}, traceParent: record.TraceParent,
		target: kafka.TopicPartition{Topic: record.Topic, Partition: partition}, deadline: deadline,
	}, alone)
}

// notify signals on a channel of capacity one, without waiting.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
