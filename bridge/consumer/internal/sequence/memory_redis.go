package sequence

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/schema"
)

// perTrip bounds a pipeline and an MGET. Managed services limit a command's arguments.
const perTrip = 1000

// redisMemory keeps these kinds of key, whose form can never change:
//
//	hbc:{partition}:i:<event id>   the offset at which the id was handled
//	hbc:{partition}:e:<event id>   the same for an id that expires (see formatHandlings)
//	hbc:{partition}:s:<resource>   a sorted set of notes (see formatNote), scored by offset
//	hbc:{partition}:r:<record key> the same, of versions 1 and 2; it is only read (see parseKeyNote)
//	hbc:{partition}:c              the coverage (see readCoverage)
//	hbc:{partition}:t              the id of the topic that the keys are about
//
// Version 1 named a partition without the topic's id. That name goes to the first
// topic seen under it, and a topic created later gets a name with its id. The
// braces keep a partition's keys in one slot of a Cluster.
type redisMemory struct {
	client   redis.UniversalClient
	lifetime time.Duration
}

// InRedis returns a memory that keeps each event for a lifetime.
func InRedis(client redis.UniversalClient, lifetime time.Duration) Memory {
	return redisMemory{client, lifetime}
}

func (redisMemory) lasting() bool { return true }

type redisStore struct {
	redisMemory
	prefix               string
	ownerKey, ownerTopic string
	successor            bool
	// sum is what the coverage's sum should be in Redis.
	sum float64
}

func prefixOf(partition Partition) string { return "hbc:{" + partition.name() + "}:" }

func (m redisMemory) open(ctx context.Context, partition Partition) (store, error) {
	first, topic := partition, partition.TopicID.Stored()
	first.TopicID = kafka.TopicID{}
	s := &redisStore{redisMemory: m, prefix: prefixOf(first), ownerKey: prefixOf(first) + "t"}
	if topic == "" {
		return s, nil
	}
	pipeline := m.client.Pipeline()
	pipeline.SetNX(ctx, s.ownerKey, topic, m.lifetime)
	owner := pipeline.MGet(ctx, s.ownerKey) // The documented ACL allows no GET.
	if _, err := pipeline.Exec(ctx); err != nil {
		return nil, err
	}
	if s.ownerTopic, _ = owner.Val()[0].(string); s.ownerTopic != topic {
		s.prefix, s.successor = prefixOf(partition), true
	}
	return s, nil
}

func (s *redisStore) followsAnother() bool { return s.successor }

func (s *redisStore) idKey(id string) string       { return s.prefix + "i:" + id }
func (s *redisStore) expiringKey(id string) string { return s.prefix + "e:" + id }

func (s *redisStore) resourceKey(r schema.Resource) string {
	return s.prefix + "s:" + digest(r.Scope+"\x00"+r.Family+"\x00"+r.Subject)
}

func (s *redisStore) recall(ctx context.Context, ask questions) (coverage, error) {
	for {
		ids, resources := min(len(ask.ids), perTrip), min(len(ask.resources), perTrip)
		pipeline := s.client.Pipeline()
		answers := []func() error{s.askIDs(ctx, pipeline, ask.ids[:ids])}
		for _, it := range ask.resources[:resources] {
			answers = append(answers, s.askResource(ctx, pipeline, it, ask.since))
		}
		stored := pipeline.ZRevRangeByScoreWithScores(ctx, s.coverageKey(), everything)
		if _, err := pipeline.Exec(ctx); err != nil {
			return coverage{}, err
		}
		for _, answer := range answers {
			if err := answer(); err != nil {
				return coverage{}, fmt.Errorf("a key that begins with %s holds something that this library did not write: %w", s.prefix, err)
			}
		}
		if ask.ids, ask.resources = ask.ids[ids:], ask.resources[resources:]; len(ask.ids)+len(ask.resources) == 0 {
			return s.readCoverage(stored.Val()), nil
		}
	}
}

var everything = &redis.ZRangeBy{Min: "-inf", Max: "+inf"}

// askIDs queues a question, and returns the function that takes in its answer.
func (s *redisStore) askIDs(ctx context.Context, pipeline redis.Pipeliner, items []*Item) func() error {
	keys, answerTo, offsets := make([]string, 0, len(items)), make([]*copies, 0, len(items)), new(redis.SliceCmd)
	for _, it := range items {
		keys, answerTo = append(keys, s.idKey(it.Event.ID)), append(answerTo, it.copies)
		if !it.Event.IDExpires.IsZero() {
			keys, answerTo = append(keys, s.expiringKey(it.Event.ID)), append(answerTo, it.copies)
		}
	}
	if len(keys) > 0 {
		offsets = pipeline.MGet(ctx, keys...)
	}
	return func() error {
		for i, value := range offsets.Val() {
			if text, ok := value.(string); ok {
				handled, err := parseHandlings(text)
				if err != nil {
					return err
				}
				answerTo[i].handled = append(answerTo[i].handled, handled...)
			}
		}
		return nil
	}
}

// askResource is askIDs, for a resource. Notes of the older versions are from before the coverage
// began, and do not tell scopes apart.
func (s *redisStore) askResource(ctx context.Context, pipeline redis.Pipeliner, it *Item, since time.Time) func() error {
	e, older := &it.Event, new(redis.StringSliceCmd)
	texts := pipeline.ZRevRangeByScore(ctx, s.resourceKey(e.Resource()), everything)
	if it.mayLackLater(since) && !isNarrow(e) {
		const atOneOffset = 3 // A replay may have left several.
		older = pipeline.ZRevRangeByScore(ctx, s.prefix+"r:"+e.Subject, &redis.ZRangeBy{Min: "0", Max: strconv.FormatInt(it.Offset-1, 10), Count: atOneOffset})
	}
	return func() (err error) {
		notes := make([]note, len(texts.Val()))
		for i, text := range texts.Val() {
			if notes[len(notes)-1-i], err = parseNote(text); err != nil {
				return err
			}
		}
		it.resource.recall(notes, it.Offset)
		for _, text := range older.Val() {
			latest, err := parseKeyNote(text, e)
			if err != nil {
				return err
			}
			it.resource.latest = merge(it.resource.latest, latest)
		}
		return nil
	}
}

func (s *redisStore) remember(ctx context.Context, notes []note, covered coverage) error {
	for {
		some, pipeline := notes[:min(len(notes), perTrip)], s.client.Pipeline()
		sum := s.addToSum(ctx, pipeline)
		for _, n := range some {
			s.write(ctx, pipeline, n)
		}
		if notes = notes[len(some):]; len(notes) == 0 {
			s.writeCoverage(ctx, pipeline, covered, sum)
		}
		if s.ownerTopic != "" { // It has to outlast the keys of every topic of this name.
			pipeline.Set(ctx, s.ownerKey, s.ownerTopic, s.lifetime)
		}
		commands, err := pipeline.Exec(ctx)
		if redis.IsPermissionError(err) { // Trimming only saves memory, so a refusal of it stops nothing.
			err = nil
			for _, command := range commands {
				if command.Name() != "zremrangebyscore" {
					err = cmp.Or(err, command.Err())
				}
			}
		}
		if err != nil {
			return err
		}
		if s.sum = sum; len(notes) == 0 {
			return nil
		}
	}
}

func (s *redisStore) write(ctx context.Context, pipeline redis.Pipeliner, n note) {
	switch {
	case n.id == "":
		key := s.resourceKey(n.resource)
		pipeline.Do(ctx, "zadd", key, n.offset, formatNote(n))
		pipeline.PExpire(ctx, key, s.lifetime)
		if n.trimBelow > 0 {
			pipeline.ZRemRangeByScore(ctx, key, "-inf", strconv.FormatInt(n.trimBelow-1, 10))
		}
	case len(n.handled) == 1 && n.handled[0].expires.IsZero():
		pipeline.Set(ctx, s.idKey(n.id), n.handled[0].offset, s.lifetime)
	default:
		pipeline.Set(ctx, s.expiringKey(n.id), formatHandlings(n.handled), s.lifetime)
	}
}
