// Package consumer reads hookbus's topics correctly: each resource's events in
// the order in which they happened, copies skipped, late events marked, and
// nothing committed that the handler has not finished.
//
// Delivery is at least once. After a crash, a rebalance or a replay the handler
// sees events again, so what it does with them must be idempotent.
package consumer

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/segmentio/kafka-go/sasl"

	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/schema"
)

// Event is an envelope, where it lies, and what the group knows about it.
type Event struct {
	schema.Event

	Topic     string
	Partition int
	Offset    int64
	// Value is the record's value: the envelope as the bridge wrote it.
	Value []byte
	// TraceParent continues the bridge's trace, when it has one.
	TraceParent string

	// Stale is set when a later event of the resource has been handled. The event
	// is still a fact, such as a refund, but its status is not the current one.
	Stale bool
	// UnknownOrder is set when the event may or may not be the resource's latest: the ordering
	// rule cannot tell, or the group's memory may lack a later one. Ask the provider for the current state.
	UnknownOrder bool
	// Redelivered is set when the group has handled this event before, as in a
	// replay: a ledger rebuilds from it, a notifier keeps quiet. A crash just
	// after the handler returns can bring an event back without the mark.
	Redelivered bool
	// DeadLetter is set on an event read from a dead-letter topic. That topic does
	// not show what happened since, so the event is both Stale and UnknownOrder.
	DeadLetter *DeadLetter
}

// DeadLetter says why a group gave up on a record, and where the record was. Its
// fields are Error, Group, Topic, Partition and Offset.
type DeadLetter = headers.DeadLetter

// Handler finishes an event by returning nil; after an error or a panic it is
// called again. It is called concurrently for different partitions, and should
// return soon after ctx ends, which means a shutdown, a rebalance or lost contact with Kafka.
type Handler func(ctx context.Context, event Event) error

// RetryAfter returns a handler's error that asks for a wait before the next
// attempt, as HTTP's Retry-After does. The wait is at least Config.Backoff and
// at most an hour.
func RetryAfter(err error, delay time.Duration) error {
	return &delayedError{cmp.Or(err, errors.New("not now")), delay}
}

type delayedError struct {
	error
	delay time.Duration
}

func (e *delayedError) Unwrap() error { return e.error }

// Config describes a consumer. Brokers, Group and Topics are required.
type Config struct {
	Brokers []string
	// TLS and SASL are nil for none.
	TLS  *tls.Config
	SASL sasl.Mechanism

	// Group is the consumer group. A new one starts from the oldest event.
	Group  string
	Topics []string
	// Types, if set, are the only event types that the handler gets. A pattern may
	// have wildcards, as in yuno.payment.*. Other events still make older ones Stale.
	Types []string

	// Concurrency is how many events of one partition may be with the handler at
	// once, 1 by default. Each resource's events still come one at a time, in order.
	Concurrency int

	// Window is how long an event is held for earlier ones to catch up, and so
	// is added to its latency. The default is one second; below zero, none.
	Window time.Duration

	// Redis keeps the memory behind Stale, Redelivered and the skipping of copies
	// across restarts and rebalances. While it is down, consumption waits.
	// Without it, the process remembers its last 100,000 events, and marks those that
	// happened before it began as of UnknownOrder.
	Redis redis.UniversalClient
	// Remember is how long Redis keeps an event. It should match the topics'
	// retention, as does the default of 30 days.
	Remember time.Duration

	// DeadLetterTopic, which must exist, takes the events that have failed
	// MaxAttempts times and the records that are not envelopes. Without it, a
	// failing event is retried for ever, and holds up its partition. With
	// Concurrency, other resources first run up to 16 MiB ahead of it.
	DeadLetterTopic string
	// MaxAttempts is 8 by default, which takes about 13 seconds.
	MaxAttempts int
	// Backoff is the wait after a first failure, 100ms by default. It doubles up to 30s.
	Backoff time.Duration

	// OnCorrupt is told of a record that is not an envelope, and returns nil to
	// go on. With neither it nor DeadLetterTopic, Run stops at such a record.
	OnCorrupt func(ctx context.Context, record *CorruptRecord) error

	// SessionTimeout is how long a crashed member keeps its partitions, 30s by default.
	// One that is cut off from Kafka starts no event after half of it.
	SessionTimeout time.Duration
	// Logger is slog.Default() by default.
	Logger *slog.Logger
	// Monitor, if set, is kept up to date for metrics and probes. Each Run needs its own.
	Monitor *Monitor
}

// CorruptRecord is a record that is not an envelope. It is an error.
type CorruptRecord struct {
	Topic      string
	Partition  int
	Offset     int64
	Key, Value []byte
	Err        error
}

func (r *CorruptRecord) Error() string {
	return fmt.Sprintf("%s/%d at offset %d: %v", r.Topic, r.Partition, r.Offset, r.Err)
}

func (r *CorruptRecord) Unwrap() error { return r.Err }

// Run consumes until ctx ends, commits what was finished and returns nil. It
// waits out failures of Kafka and Redis, and returns an error only for what
// needs a person: a bad Config, a refusal by Kafka, or a *CorruptRecord.
func Run(ctx context.Context, config Config, handler Handler) error {
	if handler == nil {
		return errors.New("consumer: a handler is required")
	}
	return start(ctx, config, func(m *member) { m.handler = handler })
}

// start runs a member, which assign gives its handler or its sink.
func start(ctx context.Context, config Config, assign func(*member)) error {
	err := config.validate()
	if err == nil {
		m := newMember(config.withDefaults())
		assign(m)
		err = m.run(ctx)
	}
	if err != nil {
		return fmt.Errorf("consumer: %w", err)
	}
	return nil
}

func (c Config) validate() error {
	switch {
	case len(c.Brokers) == 0 || c.Group == "" || len(c.Topics) == 0:
		return errors.New("set Brokers, Group and Topics")
	case c.Remember < 0 || c.MaxAttempts < 0 || c.Backoff < 0 || c.SessionTimeout < 0 || c.Concurrency < 0:
		return errors.New("none of Remember, MaxAttempts, Backoff, SessionTimeout and Concurrency may be negative")
	case slices.Contains(c.Topics, ""):
		return errors.New("a name in Topics is empty")
	case slices.Contains(c.Topics, c.DeadLetterTopic):
		return errors.New("DeadLetterTopic must not be among Topics")
	}
	if err := schema.Types(c.Types).Check(); err != nil {
		return fmt.Errorf("in Types, %w", err)
	}
	return nil
}

func (c Config) withDefaults() Config {
	c.Topics = slices.Compact(slices.Sorted(slices.Values(c.Topics)))
	c.Concurrency = cmp.Or(c.Concurrency, 1)
	c.Window = max(cmp.Or(c.Window, time.Second), 0)
	c.Remember = cmp.Or(c.Remember, 30*24*time.Hour)
	c.MaxAttempts = cmp.Or(c.MaxAttempts, 8)
	c.Backoff = cmp.Or(c.Backoff, 100*time.Millisecond)
	c.SessionTimeout = cmp.Or(c.SessionTimeout, 30*time.Second)
	c.Logger = cmp.Or(c.Logger, slog.Default()).With("group", c.Group)
	c.Monitor = cmp.Or(c.Monitor, new(Monitor))
	return c
}
