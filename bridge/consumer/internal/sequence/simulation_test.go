package sequence

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/test/property"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

// simulation is one partition, the member that has it, and a handler that acts on the marks alone.
type simulation struct {
	t         *rapid.T
	partition Partition
	memory    Memory
	// restart returns the memory that a new process has.
	restart func() Memory

	log              []Item
	queue            *Queue
	fetched          int
	running          []*Item
	saved, committed int64
	// refused has the events that went to the dead-letter topic.
	refused map[string]bool
	states  map[string]*state
}

// state is what the handler holds of a resource, and the latest time that it has ever been shown.
type state struct {
	current, latest time.Time
	asked           bool
}

// publish adds a record, a minute after the last, of an event that happened some minutes before.
func (s *simulation) publish(subject string, late int) *Item {
	offset := len(s.log)
	now := noon.Add(time.Duration(offset) * time.Minute)
	it := itemAt(offset, event(fmt.Sprint(offset), subject, 1, 1, "A"))
	it.Published, it.Event.RecordedTime, it.Event.Time = now, now, now.Add(-time.Duration(late)*time.Minute-time.Duration(offset)*time.Millisecond)
	s.log = append(s.log, *it)
	return &s.log[offset]
}

func (s *simulation) fetch(most int) {
	var items []*Item
	for ; s.fetched < len(s.log) && len(items) < most; s.fetched++ {
		items = append(items, new(s.log[s.fetched]))
	}
	if items != nil {
		require.NoError(s.t, s.queue.Add(s.t.Context(), items))
	}
}

// start gives the handler the next event. With refuse, it fails one that it has never seen.
func (s *simulation) start(refuse bool) (it *Item) {
	if !canStart(s.queue) {
		return nil
	}
	it = s.queue.Next(s.t.Context())
	s.t.Logf("offset %d: %s of %s at %s, %+v, skip %t", it.Offset, it.Event.ID, it.Event.Subject, it.Event.Time.Format(time.TimeOnly), it.Marks, it.Skip)
	if _, seen := s.refused[it.Event.ID]; !it.Skip {
		if s.refused[it.Event.ID] = refuse && !seen; s.refused[it.Event.ID] {
			it.Failures++
		} else {
			s.apply(it)
		}
	}
	s.running = append(s.running, it)
	return it
}

func (s *simulation) apply(it *Item) {
	r := s.states[it.Event.Subject]
	if it.Stale {
		require.True(s.t, r.latest.After(it.Event.Time), "stale, though nothing later was handled")
		return
	}
	r.current, r.asked, r.latest = it.Event.Time, it.UnknownOrder, later(r.latest, it.Event.Time)
}

func (s *simulation) finish(i int) {
	it := s.running[i]
	s.queue.Done(it, !it.Skip && it.Failures == 0)
	s.running = slices.Delete(s.running, i, i+1)
}

func (s *simulation) save() {
	progress, err := s.queue.Save(s.t.Context())
	require.NoError(s.t, err)
	s.saved = max(progress.Offset, s.committed)
}

// handOver has a new member begin at the commit.
func (s *simulation) handOver() {
	s.queue, s.fetched, s.saved, s.running = New(s.memory, s.partition, 0), int(s.committed), s.committed, nil
}

// drain handles all that is published, and returns the last event's marks.
func (s *simulation) drain() (last Marks) {
	for s.fetch(len(s.log)); len(s.queue.open) > 0; s.finish(0) {
		if it := s.start(false); it != nil {
			last = it.Marks
		}
	}
	return last
}

var subjects = []string{"a", "b", "c"}

func (s *simulation) run(faults map[string]func(*rapid.T)) {
	s.memory, s.refused, s.states = s.restart(), map[string]bool{}, map[string]*state{"a": {}, "b": {}, "c": {}}
	s.handOver()
	publish := func(t *rapid.T) {
		s.publish(rapid.SampledFrom(subjects).Draw(t, "subject"), rapid.IntRange(0, 8).Draw(t, "late"))
	}
	steps := map[string]func(*rapid.T){
		"publish": publish,
		"publish a copy": func(t *rapid.T) {
			it := s.publish("a", 0)
			it.Event = rapid.SampledFrom(s.log).Draw(t, "original").Event
		},
		"fetch": func(t *rapid.T) { s.fetch(rapid.IntRange(1, 3).Draw(t, "records")) },
		"start": func(t *rapid.T) { s.start(rapid.IntRange(0, 4).Draw(t, "outcome") == 4) },
		"finish": func(t *rapid.T) {
			if len(s.running) > 0 {
				s.finish(rapid.IntRange(0, len(s.running)-1).Draw(t, "finished"))
			}
		},
		"keep up":   func(t *rapid.T) { publish(t); s.drain(); s.save() },
		"save":      func(*rapid.T) { s.save() },
		"commit":    func(*rapid.T) { s.committed = s.saved },
		"rebalance": func(*rapid.T) { s.save(); s.committed = s.saved; s.handOver() },
		"crash":     func(*rapid.T) { s.memory = s.restart(); s.handOver() },
		"replay":    func(t *rapid.T) { s.committed = rapid.Int64Range(0, s.committed).Draw(t, "offset"); s.handOver() },
	}
	maps.Copy(steps, faults)
	for range 3 {
		s.t.Repeat(steps)
	}

	s.drain()
	for subject, r := range s.states {
		require.True(s.t, r.asked || r.current.Equal(r.latest), "%s ends in an old state", subject)
	}
	for _, it := range s.log {
		require.Contains(s.t, s.refused, it.Event.ID, "it never reached the handler")
	}
	s.publish("b", 0)
	s.drain()
	s.publish("a", 0)
	require.Equal(s.t, Marks{}, s.drain(), "the doubt must end")
}

func TestNoOldStateComesUnmarkedThroughCrashesAndEvictions(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{1, 2, 100}).Draw(t, "size")
		(&simulation{t: t, restart: func() Memory { return newLocalMemory(size) }}).run(nil)
	})
}

func TestNoOldStateComesUnmarkedWhenRedisFallsBack(t *testing.T) {
	client := servers.Get(t).Redis(t)
	property.Check(t, func(t *rapid.T) {
		s := &simulation{t: t, partition: newPartition(), restart: func() Memory { return InRedis(client, time.Hour) }}
		s.partition.TopicID = kafka.TopicID{}
		keys := &keyspace{client: client, store: redisStore{prefix: prefixOf(s.partition)}}
		defer keys.restore(s, nil)
		snapshots := []snapshot{nil}
		s.run(map[string]func(*rapid.T){
			"replicate": func(*rapid.T) { snapshots = append(snapshots, keys.copy(s)) },
			"fall back": func(t *rapid.T) { keys.restore(s, snapshots[rapid.IntRange(0, len(snapshots)-1).Draw(t, "snapshot")]) },
		})
	})
}

// keyspace is the keys of one partition.
type keyspace struct {
	client *redis.Client
	store  redisStore
}

// snapshot is the commands that write them.
type snapshot [][]any

func (k *keyspace) names(s *simulation) (texts, sets []string) {
	for _, it := range s.log {
		texts = append(texts, k.store.idKey(it.Event.ID))
	}
	for _, subject := range subjects {
		sets = append(sets, k.store.resourceKey(schema.Resource{Scope: "yuno", Family: "payment", Subject: subject}))
	}
	return texts, append(sets, k.store.coverageKey())
}

func (k *keyspace) copy(s *simulation) (commands snapshot) {
	texts, sets := k.names(s)
	for _, key := range texts {
		if value, err := k.client.Get(s.t.Context(), key).Result(); err == nil {
			commands = append(commands, []any{"set", key, value})
		}
	}
	for _, key := range sets {
		for _, z := range k.client.ZRangeWithScores(s.t.Context(), key, 0, -1).Val() {
			commands = append(commands, []any{"zadd", key, z.Score, z.Member})
		}
	}
	return commands
}

func (k *keyspace) restore(s *simulation, commands snapshot) {
	pipeline := k.client.Pipeline()
	pipeline.Del(s.t.Context(), slices.Concat(k.names(s))...)
	for _, command := range commands {
		pipeline.Do(s.t.Context(), command...)
	}
	_, err := pipeline.Exec(s.t.Context())
	require.NoError(s.t, err)
}
