package consumertest

import (
	"context"
	"slices"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

const (
	topic = "consumertest"
	// maxAttempts is Config.MaxAttempts's default.
	maxAttempts = 8
)

// Group is a consumer group of one partition, held in memory. It calls the
// handler on the caller's goroutine. A handler that fails is called again at
// once, and fails the test on its eighth error for one event.
//
// Each method returns the events that the handler finished, with their marks.
type Group struct {
	t       T
	handler consumer.Handler
	memory  sequence.Memory
	log     []sequence.Item
}

// NewGroup returns a group that has handled nothing.
func NewGroup(t T, handler consumer.Handler) *Group {
	return &Group{t: t, handler: handler, memory: sequence.InProcess()}
}

// Deliver has events arrive one by one, each too late for the window to reorder
// it. That is the hardest case for a handler.
func (g *Group) Deliver(events ...schema.Event) (handled []consumer.Event) {
	g.t.Helper()
	for _, event := range events {
		handled = append(handled, g.readFrom(g.publish(nil, event))...)
	}
	return handled
}

// DeliverTogether has events arrive within one window, which reorders them.
func (g *Group) DeliverTogether(events ...schema.Event) []consumer.Event {
	g.t.Helper()
	return g.readFrom(g.publish(nil, events...))
}

// Redeliver does as `hookbus redeliver`.
func (g *Group) Redeliver(events ...schema.Event) []consumer.Event {
	g.t.Helper()
	return g.readFrom(g.publish(&headers.Redelivery{}, events...))
}

// Replay does as `hookbus replay --to earliest`.
func (g *Group) Replay() []consumer.Event {
	g.t.Helper()
	return g.readFrom(0)
}

// publish returns the offset of the first event.
func (g *Group) publish(redelivery *headers.Redelivery, events ...schema.Event) int {
	for _, event := range events {
		record := read.Record{Offset: int64(len(g.log)), Value: event.AppendJSON(nil)}
		g.log = append(g.log, sequence.Item{Record: record, Event: event, Redelivery: redelivery})
	}
	return len(g.log) - len(events)
}

func (g *Group) readFrom(offset int) (handled []consumer.Event) {
	g.t.Helper()
	ctx, queue, records := context.Background(), sequence.New(g.memory, sequence.Partition{}, 0), slices.Clone(g.log[offset:])
	items := make([]*sequence.Item, len(records))
	for i := range records {
		items[i] = &records[i]
	}
	_ = queue.Add(ctx, items) // Memory in the process cannot fail.
	for range items {
		it := queue.Next(ctx)
		if !it.Skip {
			handled = append(handled, g.handle(ctx, it))
		}
		queue.Done(it, !it.Skip)
	}
	_, _ = queue.Save(ctx)
	return handled
}

func (g *Group) handle(ctx context.Context, it *sequence.Item) consumer.Event {
	g.t.Helper()
	event := consumer.Event{
		Event: it.Event, Topic: topic, Offset: it.Offset, Value: it.Value,
		Stale: it.Stale, UnknownOrder: it.UnknownOrder, Redelivered: it.Redelivered,
	}
	var err error
	for range maxAttempts {
		if err = g.handler(ctx, event); err == nil {
			return event
		}
	}
	g.t.Fatalf("consumertest: the handler failed %d times on %s of %s: %v", maxAttempts, event.Type, event.Subject, err)
	return event
}
