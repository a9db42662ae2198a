package sequence

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/redis/go-redis/v9"
)

func (s *redisStore) coverageKey() string { return s.prefix + "c" }

// readCoverage reads a sorted set whose scores are its values:
//
//	through          the coverage's offset
//	since, unscoped, renamed
//	                 its times, in Unix milliseconds
//	began            when the first note was written
//	sum, expected    a proof that no write is missing
//
// A write cannot know that Redis has just lost the earlier ones. So each has Redis add a random
// number to sum, and sets expected to what that should give. After a loss, the two differ.
func (s *redisStore) readCoverage(members []redis.Z) coverage {
	values := map[any]float64{}
	for _, member := range members {
		values[member.Member] = member.Score
	}
	lost := s.sum != values["sum"]
	if s.sum = values["sum"]; s.sum == 0 || s.sum != values["expected"] {
		return coverage{lost: lost}
	}
	at := func(name string) time.Time { return time.UnixMilli(int64(values[name])).UTC() }
	covered := coverage{int64(values["through"]), at("since"), at("unscoped"), at("renamed"), lost}
	if expired := time.Now().Add(-s.lifetime); float64(expired.UnixMilli()) > values["began"] {
		covered.lacks(expired)
	}
	return covered
}

// addToSum returns what the sum should be once the pipeline has run.
func (s *redisStore) addToSum(ctx context.Context, pipeline redis.Pipeliner) float64 {
	step := float64(1 + rand.N(1<<20))
	pipeline.ZAddArgsIncr(ctx, s.coverageKey(), redis.ZAddArgs{Members: []redis.Z{{Score: step, Member: "sum"}}})
	return s.sum + step
}

func (s *redisStore) writeCoverage(ctx context.Context, pipeline redis.Pipeliner, covered coverage, sum float64) {
	key := s.coverageKey()
	pipeline.Do(ctx, "zadd", key, "nx", time.Now().UnixMilli(), "began")
	roundUp := func(t time.Time) int64 { return t.Add(time.Millisecond - 1).UnixMilli() }
	pipeline.Do(ctx, "zadd", key, covered.through, "through", int64(sum), "expected",
		roundUp(covered.since), "since", roundUp(covered.unscoped), "unscoped", roundUp(covered.renamed), "renamed")
	pipeline.PExpire(ctx, key, s.lifetime)
}
