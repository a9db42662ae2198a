package buffer

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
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
	// Endpoints has every configured endpoint, and any other that has entries, by name.
	Endpoints []EndpointStatus `json:"endpoints"`
	// Others has the scopes of other entries in the same Redis: another
	// deployment's, or this one's from before a change of its configuration.
	Others []Scope `json:"others,omitempty"`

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

// Status returns what Run last read, without any I/O. It must not be changed.
func (b *Buffer) Status() *Status { return b.status.Load() }

func (s *Settings) emptyStatus() *Status {
	status := &Status{Enabled: s.max > 0, Max: s.max}
	for _, name := range s.names {
		status.Endpoints = append(status.Endpoints, EndpointStatus{Endpoint: name})
	}
	return status
}

// Read asks Redis for the status. For an empty buffer, that is one command.
func (b *Buffer) Read(ctx context.Context) (*Status, error) {
	used, err := b.redis().HGetAll(ctx, bytesKey).Result()
	if err != nil {
		return nil, err
	}
	status := b.settings.Load().emptyStatus()
	for name, bytes := range used {
		var scope Scope
		endpoint, rest, _ := strings.Cut(name, "/")
		if scope.TopicPrefix, scope.Namespace, _ = strings.Cut(rest, "/"); scope != b.scope {
			if !slices.Contains(status.Others, scope) {
				status.Others = append(status.Others, scope)
			}
			continue
		}
		row, err := b.queue(endpoint).status(ctx)
		if err != nil {
			return nil, err
		}
		row.Bytes, _ = strconv.ParseInt(bytes, 10, 64) // Only HINCRBY writes it.
		status.Endpoints = append(slices.DeleteFunc(status.Endpoints, func(e EndpointStatus) bool { return e.Endpoint == endpoint }), row)
	}
	slices.SortFunc(status.Endpoints, func(a, b EndpointStatus) int { return strings.Compare(a.Endpoint, b.Endpoint) })
	slices.SortFunc(status.Others, func(a, b Scope) int { return strings.Compare(a.String(), b.String()) })
	return status, nil
}

func (q *queue) status(ctx context.Context) (EndpointStatus, error) {
	pipeline := q.buffer.redis().Pipeline()
	events, stuck := pipeline.ZCard(ctx, q.key("order")), pipeline.ZCard(ctx, q.key("stuck"))
	first := pipeline.ZRangeByScoreWithScores(ctx, q.key("order"), &redis.ZRangeBy{Min: "-inf", Max: "+inf", Count: 1})
	_, err := pipeline.Exec(ctx)
	row := EndpointStatus{Endpoint: q.endpoint, Events: events.Val(), Stuck: stuck.Val()}
	for _, oldest := range first.Val() {
		row.Oldest = receivedAt(oldest)
	}
	return row, err
}

func receivedAt(member redis.Z) time.Time { return time.UnixMilli(int64(member.Score)).UTC() }

//go:embed lua/rights.lua
var rightsScript string

// ErrRefused is wrapped by the error for a Redis user that lacks rights.
var ErrRefused = errors.New("redis refuses the buffer's commands")

// CheckRights tries every command that the buffer uses, and leaves nothing behind.
func (b *Buffer) CheckRights(ctx context.Context) error {
	missing, err := b.redis().Eval(ctx, rightsScript, []string{keyPrefix + "probe"}).StringSlice()
	switch {
	case redis.IsPermissionError(err):
		return fmt.Errorf("%w: %w", ErrRefused, err)
	case len(missing) > 0:
		return fmt.Errorf("%w; add %s to the user's ACL", ErrRefused, strings.Join(missing, " "))
	}
	return err
}
