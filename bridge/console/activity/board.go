package activity

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/hookbus/hookbus/bridge/internal/pause"
)

const (
	// PostEvery is how often a running replica must Post.
	PostEvery = 2 * time.Second
	// silentAfter is when a replica that has not posted no longer counts as running.
	silentAfter = 5 * PostEvery
	// TidyEvery is how often a replica should Tidy.
	TidyEvery = 10 * time.Minute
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
	Started time.Time `json:"started"`
	// Configured is when it last took a configuration. ReloadFailed is set if it has refused one since.
	Configured   time.Time `json:"configured"`
	ReloadFailed bool      `json:"reloadFailed,omitempty"`
	Posted       time.Time `json:"posted"`
	Stopped      bool      `json:"stopped,omitempty"`
	Series       []Series  `json:"series,omitempty"`
}

// Running reports whether the replica has been heard from lately.
func (r *Replica) Running(now time.Time) bool { return !r.Stopped && now.Sub(r.Posted) < silentAfter }

// Silent returns the replicas that have neither stopped nor been heard from, while fewer run than did with them.
func Silent(replicas []Replica, now time.Time) (silent []Replica) {
	count := func(test func(Replica) bool) int {
		return len(replicas) - len(slices.DeleteFunc(slices.Clone(replicas), test))
	}
	running := count(func(r Replica) bool { return r.Running(now) })
	for _, r := range slices.SortedFunc(slices.Values(replicas), func(a, b Replica) int { return b.Posted.Compare(a.Posted) }) {
		then := count(func(other Replica) bool {
			return !other.Started.After(r.Posted) && !other.Posted.Before(r.Posted.Add(-PostEvery))
		})
		if !r.Stopped && !r.Running(now) && now.Sub(r.Posted) < Minutes*time.Minute && running+len(silent) < then {
			silent = append(silent, r)
		}
	}
	return silent
}

// Board is a Redis hash with a field for each replica. Losing it loses only figures.
type Board struct {
	Redis redis.UniversalClient
	Key   string
}

// NewBoard returns the bridge's. Deployments that share a Redis differ in their namespace, their topics or their brokers.
func NewBoard(client redis.UniversalClient, namespace, quarantine string, brokers []string) Board {
	scope := sha256.Sum256(fmt.Append(nil, namespace, "\n", quarantine, "\n", slices.Sorted(slices.Values(brokers))))
	return Board{client, fmt.Sprintf("hb:console:%x", scope[:8])}
}

// OfSync returns the board of the same deployment's sync processes.
func (b Board) OfSync() Board { return Board{b.Redis, b.Key + ":sync"} }

// Share posts a counter's figures until ctx ends, for a process that has nothing else to say.
func (b Board) Share(ctx context.Context, counter *Counter) {
	id, tidying := rand.Text()[:8], rate.Sometimes{Interval: TidyEvery}
	for pause.For(ctx, PostEvery) {
		now := time.Now()
		limited, cancel := context.WithTimeout(ctx, time.Second)
		if b.Post(limited, Replica{ID: id, Posted: now, Series: counter.Snapshot(now)}) == nil { // The console says when Redis is down.
			tidying.Do(func() { _ = b.Tidy(limited, now, counter) })
		}
		cancel()
	}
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
