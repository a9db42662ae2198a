// Package buffer keeps in Redis the events that Kafka could not take, and
// publishes them when it can. An entry is encrypted, is stored once for each
// event id, and leaves only when Kafka has the event or an operator discards it.
package buffer

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge"
)

// Why an event was not stored, other than a failure of Redis.
var (
	ErrOff   = errors.New("the buffer is off")
	ErrFull  = errors.New("the buffer is full")
	ErrNoKey = errors.New("the endpoint has no shared secret, and buffer.keys is not set")
)

// Timeouts is how long the two servers may take.
type Timeouts struct{ Kafka, Redis time.Duration }

// Client returns the Redis client to use now. A reload may replace it.
type Client func() redis.UniversalClient

// Fixed is a Client that is never replaced.
func Fixed(client redis.UniversalClient) Client {
	return func() redis.UniversalClient { return client }
}

// Buffer implements bridge.Buffer. It is safe for concurrent use.
type Buffer struct {
	redis    Client
	scope    Scope
	timeouts Timeouts
	settings atomic.Pointer[Settings]
	status   atomic.Pointer[Status]

	mu     sync.Mutex
	queues map[string]*queue
}

// New returns a buffer. It stores at once, and publishes while Run is running.
func New(client Client, scope Scope, timeouts Timeouts, settings *Settings) *Buffer {
	b := &Buffer{redis: client, scope: scope, timeouts: timeouts, queues: map[string]*queue{}}
	b.Use(settings)
	b.status.Store(settings.emptyStatus())
	return b
}

// Use puts new settings in force.
func (b *Buffer) Use(settings *Settings) { b.settings.Store(settings) }

// Store implements bridge.Buffer. All the events are queued before any is waited
// for, so that they share their round trips. Sealing them counts toward the timeout.
func (b *Buffer) Store(events ...*bridge.Event) []error {
	ctx, cancel := context.WithTimeout(context.Background(), b.timeouts.Redis)
	defer cancel()
	stores, errs := make([]*store, len(events)), make([]error, len(events))
	for i, event := range events {
		stores[i], errs[i] = b.begin(event)
	}
	for i, s := range stores {
		if errs[i] == nil {
			errs[i] = s.wait(ctx)
		}
	}
	return errs
}

func (b *Buffer) begin(event *bridge.Event) (*store, error) {
	settings, endpoint := b.settings.Load(), event.Payload.Endpoint.Name
	keys := settings.keys[endpoint]
	switch {
	case settings.max == 0:
		return nil, ErrOff
	case len(keys) == 0:
		return nil, ErrNoKey
	}
	if err := b.Status().refusal; err != nil {
		return nil, err // A script that is cut short by an ACL would leave half an entry.
	}
	id, err := parseID(event.ID)
	if err != nil {
		return nil, err
	}
	q := b.queue(endpoint)
	s := &store{
		id: id, received: event.Payload.Received, sealed: seal(keys, q.place(id), event.Payload),
		reached: event.Reached, deadline: time.Now().Add(b.timeouts.Redis),
	}
	return s, q.store(s)
}

// Working reports whether the buffer is on, and Redis last took its commands.
func (b *Buffer) Working() bool {
	status := b.Status()
	return status.Enabled && status.Error == ""
}

// open returns the event of an entry, or says why it is stuck.
func (q *queue) open(id eventID, sealed []byte) (bridge.Event, error) {
	settings := q.buffer.settings.Load()
	endpoint := settings.endpoints[q.endpoint]
	if endpoint == nil {
		return bridge.Event{}, ErrEndpointRemoved
	}
	payload, err := unseal(settings.keys[q.endpoint], q.place(id), sealed)
	if err != nil {
		return bridge.Event{}, err
	}
	payload.Endpoint = endpoint
	events := bridge.Parse(payload)
	if len(events) != 1 {
		return bridge.Event{}, errNotOneEvent
	}
	events[0].ID = id.String() // An ambiguous event would get a new one.
	return events[0], nil
}

var errNotOneEvent = errors.New("the provider's declaration has changed, and no longer reads the entry as one event")
