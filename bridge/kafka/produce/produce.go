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

var errNotReady = errors.New("kafka has not been reached, or its topics are not verified yet")

// Publisher implements bridge.Publisher. It takes no record before Refresh has
// succeeded, and follows leaders only while Run is running.
type Publisher struct {
	pool        *kafka.Pool
	compression kafkago.Compression
	observer    bridge.Observer

	routing atomic.Pointer[routing]
	stale   chan struct{}
	watch
}

// New returns a publisher that sends through pool.
func New(pool *kafka.Pool, compression kafkago.Compression, observer bridge.Observer) *Publisher {
	return &Publisher{
		pool: pool, compression: compression, observer: observer,
		stale: make(chan struct{}, 1),
		watch: watch{brokers: map[string]*broker{}, changed: make(chan struct{}, 1)},
	}
}

// ClusterID implements bridge.Publisher.
func (p *Publisher) ClusterID() (string, error) {
	routing := p.routing.Load()
	if routing == nil {
		return "", errNotReady
	}
	return routing.ClusterID, nil
}

// Publish implements bridge.Publisher. It tries until the deadline that ctx
// must have. An attempt whose reply is lost may leave a second copy.
func (p *Publisher) Publish(ctx context.Context, record bridge.Record) error {
	var cause error
	alone := false
	for wait := (pause.Backoff{Next: 10 * time.Millisecond, Max: 100 * time.Millisecond}); ; {
		err := p.attempt(ctx, record, alone)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("%s: no acknowledgement in time: %w", record.Topic, cmp.Or(cause, err))
		case errors.Is(err, errRequeue):
			continue
		case errors.Is(err, errBatchRefused):
			alone = true
			continue
		case !kafka.Temporary(err), errors.Is(err, errNotReady), errors.Is(err, groupcommit.ErrFull):
			return fmt.Errorf("%s: %w", record.Topic, err)
		}
		cause = err
		notify(p.stale)
		wait.Wait(ctx)
	}
}

func (p *Publisher) attempt(ctx context.Context, record bridge.Record, alone bool) error {
	routing := p.routing.Load()
	if routing == nil {
		return errNotReady
	}
	leaders := routing.leaders[record.Topic]
	key := []byte(record.Key)
	partition := kafka.Partition(key, max(len(leaders), 1))
	if len(leaders) == 0 || leaders[partition] == nil {
		_, err := routing.Leader(record.Topic, partition)
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	deadline, _ := ctx.Deadline()
	return leaders[partition].send(ctx, &entry{
		key: key, value: loan{parts: record.Value}, traceParent: record.TraceParent,
		place: kafka.TopicPartition{Topic: record.Topic, Partition: partition}, deadline: deadline,
	}, alone)
}

// notify signals on a channel of capacity one, without waiting.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
