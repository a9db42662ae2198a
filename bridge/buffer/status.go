package buffer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// Status is what the buffer holds.
type Status struct {
	Enabled bool `json:"enabled"`
	// Error is set while Redis is down or refuses the buffer's commands. The
	// figures are then the last that were known.
	Error string `json:"error,omitempty"`
	Max   int64  `json:"max_bytes"`
	// Endpoints sums Own up for every configured endpoint, by name.
	Endpoints []EndpointStatus `json:"endpoints"`
	// Rejected counts the requests that are kept in case a secret is wrong.
	Rejected int64 `json:"rejected"`
	// Own has this deployment's queues, and Others the rest.
	Own    []Queue `json:"-"`
	Others []Queue `json:"others,omitempty"`

	// presumed is set while Kafka has not been reached, which alone can tell whose a queue is.
	presumed bool
	// refusal is the error, if it is for lack of rights.
	refusal error
}

// EndpointStatus is what waits for one endpoint.
type EndpointStatus struct {
	Endpoint string `json:"endpoint"`
	Events   int64  `json:"events"`
	// Bytes estimates Redis's memory for them.
	Bytes int64 `json:"bytes"`
	// Oldest is the earliest time of receipt.
	Oldest time.Time `json:"oldest,omitzero"`
	// Stuck counts the events that a replica has failed to open.
	Stuck int64 `json:"stuck"`
}

// Queue is what one owner has stored for one endpoint.
type Queue struct {
	EndpointStatus
	Owner Owner `json:"owner"`
	// Redis is the address of the server that has it, where that is one that a reload has
	// replaced. Only the number of its events is then known.
	Redis string `json:"redis,omitempty"`
	// Name is a short one for its owner, by which an operator chooses it.
	Name string `json:"name"`
	// LeftBehind is set where no running deployment has it in its buffer.
	LeftBehind bool `json:"left_behind"`

	*queue    `json:"-"`
	claimants registry
}

// Is reports whether two rows are of one queue, though they may have been read from two servers.
func (q Queue) Is(other Queue) bool { return q.name == other.name }

// Where names the settings under which the queue was stored.
func (q Queue) Where() string {
	if q.Redis != "" {
		return "the Redis at " + q.Redis + ", " + q.Owner.String()
	}
	return q.Owner.String()
}

// LeftBehind counts the events that are in no running deployment's buffer.
func (s *Status) LeftBehind() (events int64) {
	for _, q := range s.leftBehind() {
		events += q.Events
	}
	return events
}

func (s *Status) leftBehind() []Queue {
	return slices.DeleteFunc(slices.Clone(s.Others), func(q Queue) bool { return !q.LeftBehind })
}

func (s *Status) publishable() []Queue {
	if s.presumed || s.Error != "" {
		return nil
	}
	return s.Own
}

// Status returns what Run last read, without any I/O. It must not be changed.
func (b *Buffer) Status() *Status { return b.status.Load() }

func (s *Settings) emptyStatus() *Status {
	status := &Status{Enabled: s.max > 0, Max: s.max}
	for _, name := range s.names {
		status.Endpoints = append(status.Endpoints, EndpointStatus{Endpoint: name})
	}
	return status
}

// Read asks Redis for the status. For an empty buffer, that is one round trip.
func (b *Buffer) Read(ctx context.Context) (*Status, error) { return b.read(ctx, b.location.Load()) }

func (b *Buffer) read(ctx context.Context, at *location) (*Status, error) {
	pipeline := at.server.redis().Pipeline()
	used, elsewhere := pipeline.HGetAll(ctx, bytesKey), pipeline.HGetAll(ctx, elsewhereKey)
	rejected := pipeline.ZCard(ctx, at.shelf().order())
	if _, err := pipeline.Exec(ctx); err != nil {
		return nil, err
	}
	settings := b.settings.Load()
	status := settings.emptyStatus()
	status.presumed, status.Rejected = !at.owner.reached(), rejected.Val()
	for _, field := range slices.Sorted(maps.Keys(elsewhere.Val())) {
		status.Others = append(status.Others, b.notedQueue(at.server, field, elsewhere.Val()[field]))
	}
	if len(used.Val()) == 0 {
		return status, nil
	}

	queues, err := b.measure(ctx, at.server, used.Val())
	if err != nil {
		return nil, err
	}
	registered, err := at.server.registry(ctx)
	if err != nil {
		return nil, err
	}
	for _, q := range queues {
		q.claimants = registered.claimants(q.queue)
		q.LeftBehind = len(q.claimants) == 0
		if i, configured := slices.BinarySearch(settings.names, q.Endpoint); configured && at.owns(registered, q) {
			q.LeftBehind = false
			status.Own = append(status.Own, q)
			status.Endpoints[i].add(q.EndpointStatus)
		} else {
			status.Others = append(status.Others, q)
		}
	}
	return status, nil
}

// owns reports whether a queue of one of the configured endpoints is this replica's.
func (at *location) owns(registered registry, q Queue) bool {
	// A command is not registered.
	if append(slices.Clip(registered), registration{Owner: at.owner}).owns(at.owner, q.Owner) {
		return true
	}
	return q.LeftBehind && slices.ContainsFunc(at.former, func(f formerOwner) bool {
		underOldPrefix := !f.sameScope(at.owner) && f.reached() && registered.owns(f.Owner, q.Owner)
		return q.Oldest.Before(f.until) && (f.Owner == q.Owner || underOldPrefix)
	})
}

func (e *EndpointStatus) add(part EndpointStatus) {
	e.Events, e.Bytes, e.Stuck = e.Events+part.Events, e.Bytes+part.Bytes, e.Stuck+part.Stuck
	if !part.Oldest.IsZero() && part.Oldest.Before(cmp.Or(e.Oldest, part.Oldest.Add(1))) {
		e.Oldest = part.Oldest
	}
}

// describe returns what a queue's name says of it.
func (b *Buffer) describe(s *server, name, address string) Queue {
	endpoint, owner := cutOwner(name)
	return Queue{
		EndpointStatus: EndpointStatus{Endpoint: endpoint}, Owner: owner, Redis: address,
		Name: digest(owner.suffix(), 4), queue: b.queue(s, endpoint, owner),
	}
}

// measure reads the figures of the queues that take some memory, by their names.
func (b *Buffer) measure(ctx context.Context, s *server, used map[string]string) (queues []Queue, err error) {
	var fill []func(*Queue)
	pipeline := s.redis().Pipeline()
	for _, name := range slices.Sorted(maps.Keys(used)) {
		q := b.describe(s, name, "")
		q.Bytes, _ = strconv.ParseInt(used[name], 10, 64) // Only HINCRBY writes it.
		events, stuck := pipeline.ZCard(ctx, q.key("order")), pipeline.ZCard(ctx, q.key("stuck"))
		first := pipeline.ZRangeByScoreWithScores(ctx, q.key("order"), &redis.ZRangeBy{Min: "-inf", Max: "+inf", Count: 1})
		queues, fill = append(queues, q), append(fill, func(q *Queue) {
			q.Events, q.Stuck = events.Val(), stuck.Val()
			for _, oldest := range first.Val() {
				q.Oldest = receivedAt(oldest)
			}
		})
	}
	_, err = pipeline.Exec(ctx)
	for i := range queues {
		fill[i](&queues[i])
	}
	return queues, err
}

func receivedAt(member redis.Z) time.Time { return time.UnixMilli(int64(member.Score)).UTC() }
