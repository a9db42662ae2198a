package consumer

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
)

const maxRetryAfter = time.Hour

// settle reports whether the handler finished an item, which it has not done to
// one skipped or dead-lettered. After an error the item is not settled.
func (p *partition) settle(ctx context.Context, it *sequence.Item) (handled bool, err error) {
	switch {
	case it.Skip:
		p.Monitor.skipped.Add(1)
		return false, nil
	case it.Kind == sequence.Corrupt:
		return false, p.handleCorrupt(ctx, it)
	}
	event := Event{
		Event: it.Event, Topic: it.Topic, Partition: it.Partition, Offset: it.Offset, Value: it.Value,
		TraceParent: headers.Get(it.Headers, "traceparent"), DeadLetter: it.DeadLetter,
		Stale: it.Stale, UnknownOrder: it.UnknownOrder, Redelivered: it.Redelivered,
	}
	wait := pause.Backoff{Next: p.Backoff, Max: max(p.Backoff, maxBackoff)}
	for attempt := 1; ctx.Err() == nil; attempt++ {
		if err := p.pulse.check(); err != nil {
			return false, err
		}
		if err = p.call(ctx, event); err == nil {
			return true, nil
		}
		if ctx.Err() != nil {
			break
		}
		if attempt == 1 {
			p.retrying.Add(1)
			defer p.retrying.Add(-1)
		}
		p.reportFailure(it, attempt, err)
		if p.DeadLetterTopic != "" && attempt == p.MaxAttempts {
			return false, p.sendDeadLetter(ctx, it, err)
		}
		if delayed, ok := errors.AsType[*delayedError](err); ok {
			pause.For(ctx, max(min(delayed.delay, maxRetryAfter), p.Backoff))
		} else {
			wait.Wait(ctx)
		}
	}
	return false, ctx.Err()
}

// panicError is a panic of the handler.
type panicError struct {
	value any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprint("panic: ", e.value) }

// call makes one attempt.
func (p *partition) call(ctx context.Context, event Event) (err error) {
	p.calls.Add(1)
	defer func() {
		p.calls.Add(-1)
		if value := recover(); value != nil {
			err = &panicError{value, debug.Stack()}
		} else if err == nil {
			p.Monitor.handled.Add(1)
		}
	}()
	return p.handler(ctx, event)
}

func (p *partition) reportFailure(it *sequence.Item, attempt int, err error) {
	p.Monitor.failures.Add(1)
	p.Monitor.noteError(fmt.Errorf("handling event %s: %w", it.Event.ID, err))
	attributes := []any{"partition", p.place.String(), "offset", it.Offset, "id", it.Event.ID, "subject", it.Event.Subject, "attempt", attempt, "error", err}
	if panicked, ok := errors.AsType[*panicError](err); ok {
		attributes = append(attributes, "stack", string(panicked.stack))
	}
	p.Logger.Warn("the handler failed", attributes...)
}

func (p *partition) handleCorrupt(ctx context.Context, it *sequence.Item) error {
	record := &CorruptRecord{it.Topic, it.Partition, it.Offset, it.Key, it.Value, it.Err}
	if p.OnCorrupt == nil && p.DeadLetterTopic == "" {
		return fmt.Errorf("%w; set DeadLetterTopic or OnCorrupt to get past it", record)
	}
	if p.OnCorrupt != nil {
		if err := p.OnCorrupt(ctx, record); err != nil {
			return err
		}
	}
	if p.DeadLetterTopic != "" {
		return p.sendDeadLetter(ctx, it, it.Err)
	}
	return nil
}

// sendDeadLetter copies a record as it is, with headers that say why and from where.
func (p *partition) sendDeadLetter(ctx context.Context, it *sequence.Item, cause error) error {
	letter := DeadLetter{Error: cause.Error(), Group: p.Group, Topic: it.Topic, Partition: it.Partition, Offset: it.Offset}
	if err := p.deadLetterTurn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.deadLetterTurn.Release(1)
	err := p.persist(ctx, "writing a dead letter", func() error {
		attempt, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		// ProduceSync would outwait ctx for a request that is in flight.
		written := make(chan error, 1)
		record := &kgo.Record{Topic: p.DeadLetterTopic, Key: it.Key, Value: it.Value, Headers: letter.AddTo(it.Headers)}
		p.client.Produce(attempt, record, func(_ *kgo.Record, err error) { written <- err })
		select {
		case err := <-written:
			if errors.Is(err, kerr.UnknownTopicID) { // The client keeps to the topic that it first saw.
				p.client.PurgeTopicsFromProducing(p.DeadLetterTopic)
			}
			return err
		case <-attempt.Done():
			return attempt.Err()
		}
	})
	if err != nil {
		return fmt.Errorf("writing to %s: %w", p.DeadLetterTopic, err)
	}
	p.Monitor.deadLettered.Add(1)
	p.Logger.Error("a record went to the dead-letter topic", "partition", p.place.String(), "offset", it.Offset, "error", cause)
	return nil
}
