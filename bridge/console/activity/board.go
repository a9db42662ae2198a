package activity

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// PostEvery is how often a running replica must Post.
	PostEvery = 2 * time.Second
	// silentAfter is when a replica that has not posted no longer counts as running.
	silentAfter = 5 * PostEvery
	// keepFor is how long the board outlives the last replica.
	keepFor = 30 * 24 * time.Hour
)

// Replica is what one process says of itself.
type Replica struct {
	// ID is new at every start.
	ID      string    `json:"id"`
	Host    string    `json:"host"`
	Version string    `json:"version"`
	Kafka   bool      `json:"kafka"`
	Redis   bool      `json:"redis"`
	Posted  time.Time `json:"posted"`
	Stopped bool      `json:"stopped,omitempty"`
	Series  []Series  `json:"series,omitempty"`
}

// Running reports whether the replica has been heard from lately.
func (r *Replica) Running(now time.Time) bool { return !r.Stopped && now.Sub(r.Posted) < silentAfter }

// Board is a Redis hash with a field for each replica. Losing it loses only figures.
type Board struct {
	Redis redis.UniversalClient
	Key   string
}

// Post replaces a replica's entry.
func (b Board) Post(ctx context.Context, replica Replica) error {
	entry, err := json.Marshal(replica)
	if err != nil {
		return err
	}
	_, err = b.Redis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.HSet(ctx, b.Key, replica.ID, entry)
		pipe.PExpire(ctx, b.Key, keepFor)
		return nil
	})
	return err
}

// Read returns every entry, stopped replicas' too: their counts are part of the last hour.
func (b Board) Read(ctx context.Context) (replicas []Replica, err error) {
	entries, err := b.Redis.HGetAll(ctx, b.Key).Result()
	for id, entry := range entries {
		var replica Replica
		_ = json.Unmarshal([]byte(entry), &replica) // What cannot be read counts for nothing, and Tidy removes it.
		replica.ID = id
		replicas = append(replicas, replica)
	}
	slices.SortFunc(replicas, func(a, b Replica) int { return strings.Compare(a.Host+a.ID, b.Host+b.ID) })
	return replicas, err
}

// Tidy removes the entries whose counts have all aged out. The heir keeps their
// times, so that an endpoint's last arrival outlives the replica that saw it.
func (b Board) Tidy(ctx context.Context, now time.Time, heir *Counter) error {
	replicas, err := b.Read(ctx)
	for _, replica := range replicas {
		if err == nil && now.Sub(replica.Posted) > Minutes*time.Minute {
			heir.remember(replica.Series)
			err = b.Redis.HDel(ctx, b.Key, replica.ID).Err()
		}
	}
	return err
}
