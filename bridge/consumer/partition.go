package consumer

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

// partition consumes one partition for as long as it is assigned:
//
//	fetch → inbox → queue → handler → the group's memory → commit
//
// or, for a Sink:
//
//	fetch → the session's write → flush → commit
type partition struct {
	*session
	id    kafka.TopicPartition
	gauge *gauge
	// work is the queue, or else written.
	work    work
	inbox   *inbox
	queue   *sequence.Queue
	written *written

	cancel  context.CancelFunc
	stopped chan struct{}
	// held ends when the partition may belong to another member.
	held   context.Context
	disown context.CancelFunc
	// foreignCommit is set when the group's offset is that of a deleted topic.
	foreignCommit atomic.Bool
	// calls counts the handler's calls in progress, and retrying the events that it has failed.
	calls, retrying atomic.Int32
}

// work is what a checkpoint follows. Its methods are those of a sequence.Queue.
type work interface {
	Advanced() <-chan struct{}
	Progress() sequence.Progress
	Save(ctx context.Context) (sequence.Progress, error)
}

func startPartition(ctx context.Context, s *session, id kafka.TopicPartition) *partition {
	p := &partition{session: s, id: id, gauge: newGauge(), stopped: make(chan struct{})}
	if s.sink != nil {
		p.written = &written{sink: s.sink, advanced: make(chan struct{}, 1)}
		p.work = p.written
	} else {
		p.queue = sequence.New(s.memory, sequence.Partition{ClusterID: s.cluster.id, Group: s.Group, TopicPartition: id, TopicID: s.cluster.topicIDs[id.Topic]}, s.Window)
		p.queue.Lapsed = s.lease.lapsed
		p.work, p.inbox = p.queue, newInbox(p.setPaused)
		p.setPaused(false) // It may have been when it was last here.
	}
	p.held, p.disown = context.WithCancel(context.WithoutCancel(ctx))
	ctx, p.cancel = context.WithCancel(context.WithValue(ctx, partitionKey{}, p))
	go func() {
		defer close(p.stopped)
		if err := p.run(ctx); ctx.Err() == nil {
			s.end(err)
		}
	}()
	return p
}

func (p *partition) setPaused(paused bool) {
	this := map[string][]int32{p.id.Topic: {int32(p.id.Partition)}}
	if paused {
		p.client.PauseFetchPartitions(this)
	} else {
		p.client.ResumeFetchPartitions(this)
	}
}

func (p *partition) run(ctx context.Context) error {
	checkpoint := &checkpoint{partition: p}
	defer checkpoint.finish(ctx)
	if p.sink != nil {
		return checkpoint.run(ctx)
	}
	steps, ctx := errgroup.WithContext(ctx)
	steps.Go(func() error { return p.admit(ctx) })
	steps.Go(func() error { return checkpoint.run(ctx) })
	for range p.Concurrency {
		steps.Go(func() error { return p.serve(ctx) })
	}
	return steps.Wait()
}

// receive takes a fetch that has records.
func (p *partition) receive(fetched kgo.FetchPartition) {
	first, last := fetched.Records[0].Offset, fetched.Records[len(fetched.Records)-1].Offset
	// Other gaps are aborted transactions.
	expected := p.gauge.receive(first, last+1, fetched.HighWatermark)
	gap := first < expected || first > expected && expected < fetched.LogStartOffset
	if gap && (expected > 0 || p.sink == nil) { // An empty sink asks for offset 0.
		p.Monitor.noteError(fmt.Errorf("%s no longer has offset %d", p.id, expected))
		p.Logger.Error("the group's offset is no longer in the log, so events may have expired unread; going on from the oldest",
			"partition", p.id.String(), "offset", expected, "oldest", first)
	}
	if p.sink != nil {
		p.gather(fetched.Records)
		return
	}
	items := make([]*sequence.Item, len(fetched.Records))
	for i, record := range fetched.Records {
		items[i] = &sequence.Item{Record: read.NewRecord(record), Epoch: record.LeaderEpoch}
		if record.Attrs.CompressionType() == 0 { // It would keep the whole response in memory, other partitions and all.
			items[i].Record = items[i].Clone()
		}
		if record.Attrs.IsControl() {
			items[i].Role = sequence.Foreign
		}
	}
	items[0].AfterGap = gap
	p.inbox.put(items)
}

// admit decodes records and queues them, ahead of the handler.
func (p *partition) admit(ctx context.Context) error {
	for {
		items := p.inbox.take(ctx)
		if items == nil {
			return ctx.Err()
		}
		p.queue.KeysMovedAt(p.pasts[p.id.Topic].repartitioned())
		for _, it := range items {
			p.classify(it)
		}
		if err := p.persist(ctx, "reading the group's memory", func() error { return p.queue.Add(ctx, items) }); err != nil {
			return err
		}
	}
}

func (p *partition) classify(it *sequence.Item) {
	it.Redelivery, it.DeadLetter = headers.ReadRedelivery(it.Headers), headers.ReadDeadLetter(it.Headers)
	if it.Role == sequence.Foreign || it.Redelivery != nil && it.Redelivery.Group != p.Group {
		it.Role = sequence.Foreign
	} else if it.Event, it.Err = it.Record.Event(); it.Err != nil {
		it.Role = sequence.Corrupt
	} else if !schema.Types(p.Types).Match(it.Event.Type) {
		it.Role = sequence.Unwanted
	}
	it.Rekeyed = it.Event.PaymentID != "" && it.Event.PaymentID != it.Event.Subject && p.pasts[p.id.Topic].unscoped()
	it.Moved = misplaced(it.Record, p.cluster.partitions[p.id.Topic])
}

func (p *partition) serve(ctx context.Context) error {
	for it := p.queue.Next(ctx); it != nil; it = p.queue.Next(ctx) {
		if err := p.settle(ctx, it); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// hungry reports whether the partition is waiting for records.
func (p *partition) hungry() bool {
	if p.sink != nil {
		return !p.writing.Load()
	}
	return p.inbox.empty()
}

func (p *partition) status() PartitionStatus {
	s := PartitionStatus{Topic: p.id.Topic, Partition: p.id.Partition, Retrying: int(p.retrying.Load())}
	s.Offset, s.Lag, s.Stalled = p.gauge.read(p.work.Progress().Offset)
	return s
}

// reportStall says why the partition stands, if it has for long.
func (p *partition) reportStall() {
	s := p.status()
	if s.Stalled < stallAfter+p.Window {
		return
	}
	var reason string
	switch {
	case s.Retrying > 0:
		reason = "the handler keeps failing"
	case p.outage.lasted() > 0:
		reason = "the handler says that its service is unavailable"
	case p.calls.Load() > 0:
		reason = "the handler has not returned"
	case p.gauge.atOpenTransaction(s.Offset):
		reason = "a producer has left a transaction open"
	default:
		reason = "it is waiting for Kafka, Redis or its database"
	}
	p.warn("a partition is stalled", fmt.Errorf("at offset %d for %s: %s", s.Offset, s.Stalled.Round(time.Second), reason), "partition", p.id.String())
}
