package consumer

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// partition consumes one partition for as long as it is assigned:
//
//	fetch → inbox → queue → handler → the group's memory → commit
type partition struct {
	*session
	place kafka.TopicPartition
	inbox *inbox
	queue *sequence.Queue
	gauge *gauge

	cancel  context.CancelFunc
	stopped chan struct{}
	// lost is set when it belongs to another member already, and foreignCommit
	// when the group's offset is that of a deleted topic.
	lost, foreignCommit atomic.Bool
	// calls counts the handler's calls in progress, and retrying the events that it has failed.
	calls, retrying atomic.Int32
}

func startPartition(ctx context.Context, s *session, place kafka.TopicPartition) *partition {
	p := &partition{session: s, place: place, gauge: newGauge(), stopped: make(chan struct{})}
	p.queue = sequence.New(s.memory, sequence.Place{ClusterID: s.cluster.id, Group: s.Group, TopicPartition: place, TopicID: s.cluster.topicIDs[place.Topic]}, s.Window)
	p.inbox = newInbox(p.setPaused)
	p.setPaused(false) // It may have been when it was last here.
	ctx, p.cancel = context.WithCancel(ctx)
	go func() {
		defer close(p.stopped)
		if err := p.run(ctx); ctx.Err() == nil {
			s.end(err)
		}
	}()
	return p
}

func (p *partition) setPaused(paused bool) {
	this := map[string][]int32{p.place.Topic: {int32(p.place.Partition)}}
	if paused {
		p.client.PauseFetchPartitions(this)
	} else {
		p.client.ResumeFetchPartitions(this)
	}
}

func (p *partition) run(ctx context.Context) error {
	checkpoint := &checkpoint{partition: p}
	defer checkpoint.finish(ctx)
	steps, ctx := errgroup.WithContext(ctx)
	steps.Go(func() error { return p.admit(ctx) })
	steps.Go(func() error { return checkpoint.run(ctx) })
	for range p.Concurrency {
		steps.Go(func() error { return p.work(ctx) })
	}
	return steps.Wait()
}

// receive takes a fetch that has records.
func (p *partition) receive(fetched kgo.FetchPartition) {
	first, last := fetched.Records[0].Offset, fetched.Records[len(fetched.Records)-1].Offset
	// Other gaps are aborted transactions.
	if expected := p.gauge.receive(first, last+1, fetched.HighWatermark); first < expected || first > expected && expected < fetched.LogStartOffset {
		p.Monitor.noteError(fmt.Errorf("%s no longer has offset %d", p.place, expected))
		p.Logger.Error("the group's offset is no longer in the log, so events may have expired unread; going on from the oldest",
			"partition", p.place.String(), "offset", expected, "oldest", first)
	}
	items := make([]*sequence.Item, len(fetched.Records))
	for i, record := range fetched.Records {
		items[i] = &sequence.Item{Record: read.NewRecord(record), Epoch: record.LeaderEpoch}
		if record.Attrs.CompressionType() == 0 { // It would keep the whole response in memory, other partitions and all.
			items[i].Record = items[i].Clone()
		}
		if record.Attrs.IsControl() {
			items[i].Kind = sequence.Foreign
		}
	}
	p.inbox.put(items)
}

// admit decodes records and queues them, ahead of the handler.
func (p *partition) admit(ctx context.Context) error {
	for {
		items := p.inbox.take(ctx)
		if items == nil {
			return ctx.Err()
		}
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
	if it.Kind == sequence.Foreign || it.Redelivery != nil && it.Redelivery.Group != p.Group {
		it.Kind = sequence.Foreign
	} else if it.Event, it.Err = it.Record.Event(); it.Err != nil {
		it.Kind = sequence.Corrupt
	} else if len(p.Types) > 0 && !slices.ContainsFunc(p.Types, func(pattern string) bool { return bridge.MatchType(pattern, it.Event.Type) }) {
		it.Kind = sequence.Unwanted
	}
}

func (p *partition) work(ctx context.Context) error {
	for it := p.queue.Next(ctx); it != nil; it = p.queue.Next(ctx) {
		handled, err := p.settle(ctx, it)
		if err != nil {
			return err
		}
		p.queue.Done(it, handled)
	}
	return ctx.Err()
}

func (p *partition) status() PartitionStatus {
	s := PartitionStatus{Topic: p.place.Topic, Partition: p.place.Partition, Retrying: int(p.retrying.Load())}
	s.Offset, s.Lag, s.Stalled = p.gauge.read(p.queue.Progress().Offset)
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
	case p.calls.Load() > 0:
		reason = "the handler has not returned"
	case p.gauge.atOpenTransaction(s.Offset):
		reason = "a producer has left a transaction open"
	default:
		reason = "it is waiting for Kafka or Redis"
	}
	p.warn("a partition is stalled", fmt.Errorf("at offset %d for %s: %s", s.Offset, s.Stalled.Round(time.Second), reason), "partition", p.place.String())
}
