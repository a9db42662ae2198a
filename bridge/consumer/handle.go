package consumer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"time"

	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
)

const maxRetryAfter = time.Hour

// settle gives an item back to the queue, done or postponed. After an error it has done neither.
func (p *partition) settle(ctx context.Context, it *sequence.Item) (err error) {
	handled := false
	switch {
	case it.Skip:
		p.Monitor.skipped.Add(1)
	case it.Role == sequence.Corrupt:
		err = p.handleCorrupt(ctx, it)
	default:
		handled, err = p.handle(ctx, it)
	}
	if errors.Is(err, errPostponed) {
		return nil
	}
	if err == nil {
		if it.Failures > 0 {
			p.retrying.Add(-1)
		}
		p.queue.Done(it, handled)
	}
	return err
}

var errPostponed = errors.New("the event is back in the queue")

// handle reports whether the handler finished an event, which it has not done to a dead letter.
func (p *partition) handle(ctx context.Context, it *sequence.Item) (handled bool, err error) {
	event := Event{
		Event: it.Event, Topic: it.Topic, Partition: it.Partition, Offset: it.Offset, Value: it.Value,
		TraceParent: headers.Get(it.Headers, "traceparent"), DeadLetter: it.DeadLetter,
		Stale: it.Stale, UnknownOrder: it.UnknownOrder, Redelivered: it.Redelivered,
	}
	for p.lease.await(ctx) == nil {
		othersWork := !it.Failed.IsZero() && p.outage.workedSince(it.Failed)
		if err = p.call(ctx, event); err == nil {
			return true, nil
		}
		if ctx.Err() != nil {
			break
		}
		it.Failed = time.Now()
		_, unavailable := errors.AsType[*unavailableError](err)
		counts := !unavailable || othersWork
		if counts {
			p.countFailure(it, err)
		} else {
			p.outage.failed()
			p.Monitor.noteError(err)
		}
		if counts && p.DeadLetterTopic != "" && it.Failures >= p.MaxAttempts {
			return false, p.sendDeadLetter(ctx, it, err)
		}
		pause.For(ctx, p.wait(it, err, counts))
		if unavailable {
			p.queue.Postpone(it, counts && p.DeadLetterTopic != "")
			return false, errPostponed
		}
	}
	return false, ctx.Err()
}

// wait returns the time until the attempt after one that failed.
func (p *partition) wait(it *sequence.Item, err error, counted bool) time.Duration {
	wait := min(p.outage.lasted(), maxOutageWait)
	if delayed, ok := errors.AsType[*delayedError](err); ok {
		wait = min(delayed.delay, maxRetryAfter)
	} else if counted {
		wait = time.Duration(min(float64(p.Backoff)*math.Exp2(float64(it.Failures-1)), float64(maxBackoff)))
	}
	return max(wait, p.Backoff)
}

// panicError is a panic of the handler.
type panicError struct {
	value any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprint("panic: ", e.value) }

// call makes one attempt.
func (p *partition) call(ctx context.Context, event Event) (err error) {
	began := time.Now()
	p.calls.Add(1)
	defer func() {
		p.calls.Add(-1)
		if value := recover(); value != nil {
			err = &panicError{value, debug.Stack()}
		} else if err == nil {
			p.Monitor.handled.Add(1)
			p.outage.succeeded(began)
		}
	}()
	return p.handler(ctx, event)
}

func (p *partition) countFailure(it *sequence.Item, err error) {
	if it.Failures++; it.Failures == 1 {
		p.retrying.Add(1)
	}
	p.Monitor.failures.Add(1)
	p.Monitor.noteError(fmt.Errorf("handling event %s: %w", it.Event.ID, err))
	attributes := []any{"partition", p.id.String(), "offset", it.Offset, "id", it.Event.ID, "subject", it.Event.Subject, "attempt", it.Failures, "error", err}
	if panicked, ok := errors.AsType[*panicError](err); ok {
		attributes = append(attributes, "stack", string(panicked.stack))
	}
	p.Logger.Warn("the handler failed", attributes...)
}
