package produce

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/groupcommit"
	"github.com/hookbus/hookbus/bridge/kafka"
)

const (
	// maxBatch keeps a request under Kafka's default limit for a batch.
	maxBatch   = 1_000_000
	maxBatches = 256
	// recordOverhead covers a record's framing and headers.
	recordOverhead = 160

	// patience is how long a round trip may take before it counts as a stall.
	patience = 250 * time.Millisecond
	// splitFor is how long after a stall partitions keep travelling apart.
	splitFor = 5 * time.Second
)

// errRequeue sends a record back to choose its queue again. It was not sent.
var errRequeue = errors.New("the queue is stalled")

// entry is one attempt to publish a record.
type entry struct {
	key         []byte
	value       borrowedValue
	traceParent string
	target      kafka.TopicPartition
	deadline    time.Time
	err         error
}

// broker queues the records of the partitions that one broker leads.
//
// They share a queue, as one request for all is by far the cheapest. But Kafka
// answers a request only when its slowest partition is replicated, so after a
// stall each partition gets a queue, and a connection, of its own for a while.
type broker struct {
	publisher *Publisher
	address   string
	shared    *groupcommit.Queue[entry]
	own       sync.Map // kafka.TopicPartition to *groupcommit.Queue[entry]
	// splitUntil is nil while partitions share.
	splitUntil atomic.Pointer[time.Time]
	throttle   throttle
}

func newBroker(publisher *Publisher, address string) *broker {
	b := &broker{publisher: publisher, address: address}
	b.shared = b.newQueue()
	return b
}

func (b *broker) newQueue() *groupcommit.Queue[entry] {
	return &groupcommit.Queue[entry]{Flush: b.flush, MaxWeight: maxBatch, MaxBatches: maxBatches}
}

func (b *broker) send(ctx context.Context, e *entry, alone bool) error {
	if err := b.throttle.wait(ctx, e.deadline); err != nil {
		return err
	}
	queue := b.shared
	if b.isSplit() {
		own, ok := b.own.Load(e.target)
		if !ok {
			own, _ = b.own.LoadOrStore(e.target, b.newQueue())
		}
		queue = own.(*groupcommit.Queue[entry])
	}
	weight := len(e.key) + e.value.Len() + recordOverhead
	if alone {
		weight = maxBatch
	}
	ticket, err := queue.Add(e, weight)
	if err != nil {
		return err
	}
	if queue == b.shared && b.isSplit() { // The stall came between the choice and the Add.
		b.shared.Bounce(requeue)
	}
	if err := ticket.Wait(ctx); err != nil {
		if !ticket.Withdraw() {
			e.value.end()
		}
		return err
	}
	return e.err
}

func (b *broker) isSplit() bool {
	until := b.splitUntil.Load()
	if until != nil && time.Now().After(*until) {
		b.splitUntil.CompareAndSwap(until, nil)
	}
	return until != nil
}

func requeue(e *entry) { e.err = errRequeue }

func (b *broker) flush(entries []*entry) {
	if b.throttle.left() > 0 { // It began while they were queued.
		for _, e := range entries {
			requeue(e)
		}
		return
	}
	deadline := entries[0].deadline
	for _, e := range entries {
		if e.deadline.After(deadline) {
			deadline = e.deadline
		}
	}
	stall := time.AfterFunc(patience, func() {
		b.splitUntil.Store(new(time.Now().Add(max(splitFor, time.Until(deadline)))))
		b.shared.Bounce(requeue)
		notify(b.publisher.stale)
	})
	defer stall.Stop()

	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	err := b.produce(ctx, entries)
	b.publisher.observer.Exchanged(bridge.Kafka, len(entries), err)
}
