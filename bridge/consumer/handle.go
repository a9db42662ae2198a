package consumer

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/hookbus/hookbus/bridge/internal/pause"
)

// handle settles one record. It reports whether the handler finished it, which
// a skipped copy and a dead letter are not. After an error it is not settled.
func (p *partition) handle(ctx context.Context, it *item) (handled bool, err error) {
	if it.corrupt != nil {
		return false, p.handleCorrupt(ctx, it)
	}
	// At this very offset it was handled in an earlier pass, and this is a replay.
	if at := it.copies.handledAt; at != notHandled && at < it.Offset {
		return false, nil
	}
	event := Event{
		Event: it.event, Topic: it.Topic, Partition: it.Partition, Offset: it.Offset,
		Stale:        it.event.Ordered() && it.event.Time.Before(it.resource.newest),
		UnknownOrder: !it.event.Ordered(),
		Redelivered:  it.copies.handledAt != notHandled,
	}
	for _, header := range it.Headers {
		if header.Key == "traceparent" {
			event.TraceParent = string(header.Value)
		}
	}

	wait := pause.Backoff{Next: p.Backoff, Max: max(p.Backoff, maxBackoff)}
	for attempt := 1; ctx.Err() == nil; attempt++ {
		err := p.handler(ctx, event)
		if err == nil {
			return true, nil
		}
		if ctx.Err() != nil {
			break
		}
		p.Logger.Warn("the handler failed", "partition", p.place.String(), "offset", it.Offset, "id", event.ID, "attempt", attempt, "error", err)
		if p.deadLetter != nil && attempt == p.MaxAttempts {
			return false, p.sendDeadLetter(ctx, it, err)
		}
		wait.Wait(ctx)
	}
	return false, ctx.Err()
}

func (p *partition) handleCorrupt(ctx context.Context, it *item) error {
	record := &CorruptRecord{it.Topic, it.Partition, it.Offset, it.Key, it.Value, it.corrupt}
	if p.OnCorrupt == nil && p.deadLetter == nil {
		return fmt.Errorf("%w; set DeadLetterTopic or OnCorrupt to get past it", record)
	}
	if p.OnCorrupt != nil {
		if err := p.OnCorrupt(ctx, record); err != nil {
			return err
		}
	}
	if p.deadLetter != nil {
		return p.sendDeadLetter(ctx, it, it.corrupt)
	}
	return nil
}

// sendDeadLetter copies a record as it is, with headers that say why and from where.
func (p *partition) sendDeadLetter(ctx context.Context, it *item, cause error) error {
	reason := cause.Error()
	var headers []kafkago.Header
	for _, header := range it.Headers {
		headers = append(headers, kafkago.Header(header))
	}
	letter := kafkago.Message{Key: it.Key, Value: it.Value, Headers: append(headers,
		kafkago.Header{Key: "hookbus-error", Value: []byte(reason[:min(len(reason), 1000)])},
		kafkago.Header{Key: "hookbus-group", Value: []byte(p.Group)},
		kafkago.Header{Key: "hookbus-topic", Value: []byte(it.Topic)},
		kafkago.Header{Key: "hookbus-partition", Value: []byte(strconv.Itoa(it.Partition))},
		kafkago.Header{Key: "hookbus-offset", Value: []byte(strconv.FormatInt(it.Offset, 10))},
	)}
	err := p.persist(ctx, "writing a dead letter", func() error {
		err := p.deadLetter.WriteMessages(ctx, letter)
		if each, ok := errors.AsType[kafkago.WriteErrors](err); ok {
			return errors.Join(each...)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("writing to %s: %w", p.DeadLetterTopic, err)
	}
	p.Logger.Error("a record went to the dead-letter topic", "partition", p.place.String(), "offset", it.Offset, "error", cause)
	return nil
}
