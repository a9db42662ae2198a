package console

import (
	"context"
	"time"

	"github.com/hookbus/hookbus/bridge/kafka/groups"
)

// group is how a consumer group is doing in a topic.
type group struct {
	groups.Lag
	// StillSince is since when, at least, a partition with records waiting has had the same commit.
	StillSince time.Time `json:"stillSince,omitzero"`

	// waiting has that time for each commit that records wait behind.
	waiting map[commit]time.Time
}

type commit struct {
	partition int
	offset    int64
}

func (s *session) loadGroups(ctx context.Context, previous []group) ([]group, error) {
	lags, err := groups.Offsets{Reader: s.reader}.Lag(ctx, s.Topics.Names())
	before := map[[2]string]group{}
	for _, g := range previous {
		before[[2]string{g.Group, g.Topic}] = g
	}
	all := make([]group, len(lags))
	for i, lag := range lags {
		all[i] = before[[2]string{lag.Group, lag.Topic}].next(lag, time.Now())
	}
	return all, err
}

func (g group) next(lag groups.Lag, now time.Time) group {
	next := group{Lag: lag, waiting: map[commit]time.Time{}}
	for _, p := range lag.Partitions {
		if p.Committed == groups.NoOffset || p.Committed >= p.End {
			continue
		}
		at := commit{p.Partition, p.Committed}
		since, seen := g.waiting[at]
		if !seen {
			since = now
		}
		if next.waiting[at] = since; next.StillSince.IsZero() || since.Before(next.StillSince) {
			next.StillSince = since
		}
	}
	return next
}
