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

	"github.com/hookbus/hookbus/schema"
)

// Event is an envelope, where it lies, and what the group knows about it.
type Event struct {
	schema.Event

	Topic     string
	Partition int
	Offset    int64
	// TraceParent continues the bridge's trace, when it has one.
	TraceParent string

	// Stale is set when a later event of the resource has been handled. The event
	// is still a fact, such as a refund, but its status is not the current one.
	Stale bool
	// UnknownOrder is set when the payload has no time. Such an event is never
	// Stale, and never makes another so.
	UnknownOrder bool
	// Redelivered is set when the group has handled this event before, as in a
	// replay: a ledger rebuilds from it, a notifier keeps quiet. A crash just
	// after the handler returns can bring an event back without the mark.
	Redelivered bool
}

// Handler finishes an event by returning nil; after an error it is called
// again. It is called concurrently for different partitions, and should return
// soon after ctx ends, which means a shutdown or a rebalance.
type Handler func(ctx context.Context, event Event) error

// Config describes a consumer. Brokers, Group and Topics are required.
type Config struct {
	Brokers []string
	// TLS and SASL are nil for none.
	TLS  *tls.Config
	SASL sasl.Mechanism

	// Group is the consumer group. A new one starts from the oldest event.
	Group  string
	Topics []string

	// Window is how long an event is held for earlier ones to catch up, and so
	// is added to its latency. The default is one second; below zero, none.
	Window time.Duration

	// Redis keeps the memory behind Stale, Redelivered and the skipping of copies
	// across restarts and rebalances. While it is down, consumption waits.
	// Without it, the process remembers its last 100,000 events.
	Redis redis.UniversalClient
	// Remember is how long Redis keeps an event. It should match the topics'
	// retention, as does the default of 30 days.
	Remember time.Duration

	// DeadLetterTopic, which must exist, takes the events that have failed
	// MaxAttempts times and the records that are not envelopes. Without it, a
	// failing event is retried for ever, and holds up its partition.
	DeadLetterTopic string
	// MaxAttempts is 8 by default, which takes about 13 seconds.
	MaxAttempts int
	// Backoff is the wait after a first failure, 100ms by default. It doubles up to 30s.
	Backoff time.Duration

	// OnCorrupt is told of a record that is not an envelope, and returns nil to
	// go on. With neither it nor DeadLetterTopic, Run stops at such a record.
	OnCorrupt func(ctx context.Context, record *CorruptRecord) error

	// SessionTimeout is how long a crashed member keeps its partitions, 30s by default.
	SessionTimeout time.Duration
	// Logger is slog.Default() by default.
	Logger *slog.Logger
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
	switch {
	case len(config.Brokers) == 0 || config.Group == "" || len(config.Topics) == 0 || handler == nil:
		return errors.New("consumer: Brokers, Group, Topics and a handler are required")
	case config.Remember < 0 || config.MaxAttempts < 0 || config.Backoff < 0 || config.SessionTimeout < 0:
		return errors.New("consumer: Remember, MaxAttempts, Backoff and SessionTimeout must not be negative")
	case slices.Contains(config.Topics, config.DeadLetterTopic):
		return errors.New("consumer: DeadLetterTopic must not be among Topics")
	}
	config.Window = max(cmp.Or(config.Window, time.Second), 0)
	config.Remember = cmp.Or(config.Remember, 30*24*time.Hour)
	config.MaxAttempts = cmp.Or(config.MaxAttempts, 8)
	config.Backoff = cmp.Or(config.Backoff, 100*time.Millisecond)
	config.SessionTimeout = cmp.Or(config.SessionTimeout, 30*time.Second)
	config.Logger = cmp.Or(config.Logger, slog.Default()).With("group", config.Group)

	if err := newMember(config, handler).run(ctx); err != nil {
		return fmt.Errorf("consumer: %w", err)
	}
	return nil
}
