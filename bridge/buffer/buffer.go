// Package buffer keeps in Redis the events that Kafka could not take, and
// publishes them when it can. An entry is encrypted, is stored once for each
// event id, and leaves only when Kafka has the event or an operator discards it.
// Deployments may share a Redis: each queue is named for its Owner.
//
// Apart from those, it keeps the requests that a wrong secret may have rejected.
package buffer

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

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

// Buffer implements bridge.Buffer. It is safe for concurrent use.
type Buffer struct {
	timeouts   Timeouts
	settings   atomic.Pointer[Settings]
	status     atomic.Pointer[Status]
	location   atomic.Pointer[location]
	rejections rejections

	// moving guards changes to location, and left.
	moving sync.Mutex
	left   []*leftServer
}

// New returns a buffer. It stores at once, and publishes while Run is running
// and its owner's cluster is known.
func New(client Client, owner Owner, timeouts Timeouts, settings *Settings) *Buffer {
	b := &Buffer{timeouts: timeouts, rejections: newRejections()}
	b.Use(settings)
	b.status.Store(settings.emptyStatus())
	owner.Cluster = cmp.Or(owner.Cluster, unreached())
	b.location.Store(&location{server: newServer(client), owner: owner, confirmed: time.Now()})
	return b
}

// Use puts new settings in force.
func (b *Buffer) Use(settings *Settings) { b.settings.Store(settings) }

// Store implements bridge.Buffer. It seals and sends the events a round trip's worth at
// a time, and waits its turn for as long as Redis keeps answering.
func (b *Buffer) Store(events ...*bridge.Event) []error {
	errs := make([]error, 0, len(events))
	var down error
	for some := range slices.Chunk(events, batchEntries) {
		stores := make([]*store, len(some))
		for i, event := range some {
			stores[i] = &store{err: down}
			if down == nil {
				stores[i] = b.begin(event)
			}
		}
		for _, s := range stores {
			err := s.wait()
			if errs = append(errs, err); errors.Is(err, errRedis) {
				down = err
			}
		}
	}
	return errs
}

// begin queues an event, or returns a store that has already failed.
func (b *Buffer) begin(event *bridge.Event) *store {
	settings, at, endpoint := b.settings.Load(), b.location.Load(), event.Payload.Endpoint.Name
	keys := settings.keys[endpoint]
	id, err := parseID(event.ID)
	switch {
	case settings.max == 0:
		err = ErrOff
	case len(keys) == 0:
		err = ErrNoKey
	case err == nil:
		err = b.Status().refusal // A script that is cut short by an ACL would leave half an entry.
	}
	if err != nil {
		return &store{err: err}
	}
	q := b.queue(at.server, endpoint, at.owner)
	return q.store(&store{id: id, received: event.Payload.Received, sealed: seal(keys, q.place(id), event.Payload), reached: event.Reached})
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
	events, err := endpoint.OwnEvents(bridge.Parse(payload))
	if err != nil {
		return bridge.Event{}, err
	}
	if len(events) != 1 {
		return bridge.Event{}, errNotOneEvent
	}
	events[0].ID = id.String() // An ambiguous event would get a new one.
	return events[0], nil
}

var errNotOneEvent = errors.New("the provider's declaration has changed, and no longer reads the entry as one event")
