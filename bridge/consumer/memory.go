package consumer

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hookbus/hookbus/bridge/kafka"
)

// memory is what a group has handled. Everything in it carries an offset, so
// that after a reset it tells of the past without vetoing the replay.
type memory interface {
	// recall answers for each item in turn.
	recall(ctx context.Context, scope string, items []*item) ([]recollection, error)
	// remember is idempotent, and applies the notes in order.
	remember(ctx context.Context, scope string, notes []note) error
}

const notHandled = -1

type recollection struct {
	// handledAt is where the item's id was handled, or notHandled.
	handledAt int64
	// newest is the latest payload time that its resource had reached at lower offsets.
	newest time.Time
}

// note is either that an id was handled at an offset, or the newest time that
// the resource with a key had reached by one.
type note struct {
	offset int64
	id     string
	key    string
	newest time.Time
}

// scopeOf names a partition as one group reads it: the range within which
// offsets can be compared. It is part of Redis keys, so it can never change.
func scopeOf(clusterID, group string, place kafka.TopicPartition) string {
	sum := sha256.Sum256([]byte(clusterID + "\x00" + group + "\x00" + place.String()))
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

const (
	localEvents = 100_000
	// localNotes is how far back within one resource a rebalance can be followed.
	localNotes = 32
)

// localMemory forgets what has gone longest unused.
type localMemory struct {
	ids       *lru.Cache[[2]string, int64]
	resources *lru.Cache[[2]string, []note]
}

func newLocalMemory() localMemory {
	ids, _ := lru.New[[2]string, int64](localEvents) // It fails only for a size below one.
	resources, _ := lru.New[[2]string, []note](localEvents)
	return localMemory{ids, resources}
}

// before returns a resource's notes from below an offset.
func (m localMemory) before(scope, key string, offset int64) []note {
	notes, _ := m.resources.Get([2]string{scope, key})
	if i := slices.IndexFunc(notes, func(n note) bool { return n.offset >= offset }); i >= 0 {
		return notes[:i]
	}
	return notes
}

func (m localMemory) recall(_ context.Context, scope string, items []*item) ([]recollection, error) {
	past := make([]recollection, len(items))
	for i, it := range items {
		past[i].handledAt = notHandled
		if offset, ok := m.ids.Get([2]string{scope, it.event.ID}); ok {
			past[i].handledAt = offset
		}
		if notes := m.before(scope, it.event.Key(), it.Offset); len(notes) > 0 {
			past[i].newest = notes[len(notes)-1].newest
		}
	}
	return past, nil
}

func (m localMemory) remember(_ context.Context, scope string, notes []note) error {
	for _, n := range notes {
		if n.id != "" {
			m.ids.Add([2]string{scope, n.id}, n.offset)
			continue
		}
		earlier := m.before(scope, n.key, n.offset)
		m.resources.Add([2]string{scope, n.key}, append(earlier[max(0, len(earlier)+1-localNotes):], n))
	}
	return nil
}
