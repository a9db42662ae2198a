package consumer

import (
	"context"
	"errors"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

const (
	fetchSize = 1 << 20
	fetchWait = 5 * time.Second
)

// partition consumes one partition for one generation of the group.
type partition struct {
	*member
	place      kafka.TopicPartition
	scope      string
	window     *window
	checkpoint *checkpoint
	// next is the offset after the last record that the window took in.
	next int64
}

func newPartition(m *member, generation *kafkago.Generation, place kafka.TopicPartition) *partition {
	p := &partition{member: m, place: place, scope: scopeOf(m.clusterID, m.Group, place), window: newWindow(m.Window)}
	p.checkpoint = newCheckpoint(p, func(offset int64) error {
		return generation.CommitOffsets(map[string]map[int]int64{place.Topic: {place.Partition: offset}})
	})
	return p
}

func (p *partition) run(ctx context.Context, from int64) error {
	defer p.checkpoint.finish(ctx)
	fetched := make(chan []*item)
	steps, ctx := errgroup.WithContext(ctx)
	steps.Go(func() error { return p.fetch(ctx, from, fetched) })
	steps.Go(func() error { return p.process(ctx, fetched) })
	steps.Go(func() error { return p.checkpoint.run(ctx) })
	return steps.Wait()
}

// fetch reads and decodes one batch ahead of the handler.
func (p *partition) fetch(ctx context.Context, from int64, fetched chan<- []*item) error {
	cursor := read.Cursor{Pool: p.pool, TopicPartition: p.place, Next: from}
	for {
		var records []read.Record
		err := p.persist(ctx, "reading from Kafka", func() (err error) {
			if cursor.Next >= 0 {
				records, err = cursor.Fetch(ctx, fetchSize, fetchWait)
			}
			if cursor.Next < 0 || errors.Is(err, kafkago.OffsetOutOfRange) {
				return p.startOver(ctx, &cursor)
			}
			return err
		})
		if err != nil {
			return err
		}
		items, now := make([]*item, len(records)), time.Now()
		for i, record := range records {
			items[i] = &item{Record: record, fetched: now}
			items[i].event, items[i].corrupt = record.Event()
		}
		select {
		case fetched <- items:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *partition) startOver(ctx context.Context, cursor *read.Cursor) error {
	starts, err := p.pool.Offsets(ctx, []string{p.place.Topic}, kafka.Earliest)
	if err != nil {
		return err
	}
	if cursor.Next >= 0 {
		p.Logger.Error("the group's offset is no longer in the log, so events may have expired unread; going on from the oldest",
			"partition", p.place.String(), "offset", cursor.Next, "oldest", starts[p.place])
	}
	cursor.Next = starts[p.place]
	return nil
}

// process takes records into the window, and hands them on as they fall due.
func (p *partition) process(ctx context.Context, fetched <-chan []*item) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		var items []*item
		wait := time.Hour
		if len(p.window.queue) > 0 {
			wait = p.window.wait(time.Now())
		}
		if wait > 0 {
			timer.Reset(wait)
			select {
			case items = <-fetched:
			case <-timer.C:
			case <-ctx.Done():
			}
		} else if !p.window.full() {
			select { // What has been read may belong before what is due.
			case items = <-fetched:
			default:
			}
		}
		if err := p.admit(ctx, items); err != nil {
			return err
		}
		if wait <= 0 {
			if err := p.handleFirst(ctx); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (p *partition) admit(ctx context.Context, items []*item) error {
	if len(items) == 0 {
		return nil
	}
	var past []recollection
	err := p.persist(ctx, "reading the group's memory", func() (err error) {
		// The window forgets what it no longer holds, so the memory must know it first.
		if _, err = p.checkpoint.save(ctx); err == nil {
			past, err = p.memory.recall(ctx, p.scope, items)
		}
		return err
	})
	if err != nil {
		return err
	}
	for i, it := range items {
		p.window.add(it, past[i])
	}
	p.next = items[len(items)-1].Offset + 1
	return nil
}

// handleFirst handles the window's first record, after those that go before it.
func (p *partition) handleFirst(ctx context.Context) error {
	for first := p.window.queue[0]; !first.released; {
		it := p.window.release()
		handled, err := p.handle(ctx, it)
		if err != nil {
			return err
		}
		var notes []note
		if handled {
			it.copies.handledAt = it.Offset
			notes = append(notes, note{id: it.event.ID, offset: it.Offset})
			if it.event.Ordered() && it.event.Time.After(it.resource.newest) {
				it.resource.newest = it.event.Time
			}
		}
		// Only records that were first note their resource's newest time, so that
		// the notes rise with their offsets and the last below any offset is the answer.
		if it == first && it.corrupt == nil && it.event.Ordered() && !it.resource.newest.IsZero() {
			notes = append(notes, note{key: it.event.Key(), offset: it.Offset, newest: it.resource.newest})
		}
		// Nothing at or after the first record that is still held may be committed.
		finished := p.next
		if len(p.window.queue) > 0 {
			finished = p.window.queue[0].Offset
		}
		p.checkpoint.advance(finished, notes)
	}
	return nil
}
