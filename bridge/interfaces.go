package bridge

import (
	"context"
	"errors"
)

// Authenticator decides whether a delivery comes from the provider. Its methods
// return a *Rejection if it does not, and any other error if they cannot tell.
type Authenticator interface {
	// Screen refuses what it can before the body is read. Passing it proves nothing.
	Screen(d *Delivery) error
	// Verify makes every check.
	Verify(ctx context.Context, d *Delivery) error
}

// Rejection is a failed authentication.
type Rejection struct {
	// Reason is one of a fixed set of names, so that it can label a metric.
	Reason string
	// Detail says what was wrong. It quotes neither a secret nor the request.
	Detail string
}

func (r *Rejection) Error() string { return r.Detail }

// Key names an event in the place where it is published, so that a key never
// vouches for a record that lies somewhere else.
type Key struct {
	Cluster string
	Routes  []Route
	ID      string
}

var (
	// ErrDuplicate means that a claim on the key was confirmed: Kafka has the event.
	ErrDuplicate = errors.New("the event is already published")
	// ErrContested means that another delivery held the key until the deadline.
	ErrContested = errors.New("another delivery of this event is still being published")
)

// Deduper remembers events across replicas. It is safe for concurrent use.
type Deduper interface {
	// Claim atomically takes the key for a short lease, waiting within ctx while
	// another delivery holds it. An error other than ErrDuplicate and
	// ErrContested means that the store did not answer; a Claim may come with
	// it, as the store may have acted all the same.
	Claim(ctx context.Context, key Key) (Claim, error)
}

// Claim is one delivery's hold on a key. Neither method can fail a delivery:
// the worst that follows from losing one is a second copy, or a wait.
type Claim interface {
	// Confirm marks the key done for the whole dedupe window.
	Confirm(ctx context.Context)
	// Release frees the key if this claim still holds it. It does not block.
	Release()
}

// Record is one message for Kafka.
type Record struct {
	Topic string
	Key   []byte
	// Value is in parts, so that a body is not copied on its way.
	Value       [3][]byte
	TraceParent string
}

// Publisher writes to Kafka. It is safe for concurrent use.
type Publisher interface {
	// ClusterID names the cluster, or fails if it cannot take records yet.
	ClusterID() (string, error)
	// Publish returns nil only when all in-sync replicas have the record. After
	// an error the record may still land, and its bytes may still be in use.
	Publish(ctx context.Context, record Record) error
}

// Observer feeds all telemetry. It is called concurrently, and keeps nothing
// that it is given.
type Observer interface {
	// Accepted sees an authentic delivery before it is published. It may set
	// TraceParent and Span.
	Accepted(d *Delivery)
	// Ended sees the outcome of every delivery, accepted or not.
	Ended(d *Delivery)
	// Exchanged sees a round trip to a server; a health check carries no items.
	Exchanged(server Server, items int, err error)
}

// Server is something that the bridge depends on.
type Server string

// The servers.
const (
	Kafka Server = "kafka"
	Redis Server = "redis"
)
