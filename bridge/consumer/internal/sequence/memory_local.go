package sequence

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hookbus/hookbus/schema"
)

const localEvents = 100_000

// localMemory forgets what has gone longest unused.
type localMemory struct {
	mu        sync.Mutex
	ids       *lru.Cache[localKey[string], []handling]
	resources *lru.Cache[localKey[schema.Resource], []note]
	stores    map[Partition]*localStore
}

type localKey[T comparable] struct {
	store *localStore
	name  T
}

type localStore struct {
	*localMemory
	successor bool
	covered   coverage
	// forgotten is when the newest of the notes that were evicted was published.
	forgotten time.Time
}

// InProcess returns a memory of the last 100,000 events.
func InProcess() Memory { return newLocalMemory(localEvents) }

func newLocalMemory(size int) *localMemory {
	m := &localMemory{stores: map[Partition]*localStore{}}
	m.ids, _ = lru.New[localKey[string], []handling](size) // It fails only for a size below one.
	m.resources, _ = lru.NewWithEvict(size, func(key localKey[schema.Resource], notes []note) {
		for _, n := range notes {
			key.store.forgotten = later(key.store.forgotten, n.published)
		}
	})
	return m
}

func (*localMemory) lasting() bool { return false }

func (m *localMemory) open(_ context.Context, partition Partition) (store, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stores[partition] == nil {
		s := &localStore{localMemory: m}
		for other := range m.stores {
			s.successor = s.successor || other.TopicPartition == partition.TopicPartition
		}
		m.stores[partition] = s
	}
	return m.stores[partition], nil
}

func (s *localStore) followsAnother() bool { return s.successor }

func (s *localStore) recall(_ context.Context, ask questions) (coverage, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, it := range ask.ids {
		it.copies.handled, _ = s.ids.Get(localKey[string]{s, it.Event.ID})
	}
	for _, it := range ask.resources {
		notes, _ := s.resources.Get(localKey[schema.Resource]{s, it.Event.Resource()})
		it.resource.recall(notes, it.Offset)
	}
	s.covered.lacks(s.forgotten)
	s.forgotten = time.Time{}
	return s.covered, nil
}

func (s *localStore) remember(_ context.Context, notes []note, covered coverage) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range notes {
		if n.id != "" {
			s.ids.Add(localKey[string]{s, n.id}, n.handled)
			continue
		}
		key := localKey[schema.Resource]{s, n.resource}
		all, _ := s.resources.Get(key)
		all = append(slices.DeleteFunc(all, func(old note) bool { return old.offset < n.trimBelow || old.offset == n.offset }), n)
		slices.SortFunc(all, func(a, b note) int { return cmp.Compare(a.offset, b.offset) })
		s.resources.Add(key, all)
	}
	s.covered = covered
	return nil
}
