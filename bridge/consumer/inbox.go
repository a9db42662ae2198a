package consumer

import (
	"context"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
)

const (
	// inboxSize is in fetches, each of about 1 MiB at most.
	inboxSize = 2
	// inboxPatience is how long other partitions wait for one whose inbox is full.
	// Pausing throws away what was fetched ahead, so a quick handler should never need it.
	inboxPatience = 100 * time.Millisecond
)

// inbox passes fetched records to a partition, and pauses the fetching of one
// that falls behind, so that it holds up no other.
type inbox struct {
	batches   chan []*sequence.Item
	setPaused func(bool)

	mu sync.Mutex
	// overflow comes after batches. The partition is paused while there is any.
	overflow []*sequence.Item
}

func newInbox(setPaused func(bool)) *inbox {
	return &inbox{batches: make(chan []*sequence.Item, inboxSize), setPaused: setPaused}
}

// put is for one goroutine.
func (b *inbox) put(items []*sequence.Item) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.overflow) == 0 {
		b.mu.Unlock()
		select {
		case b.batches <- items:
			items = nil
		case <-time.After(inboxPatience):
		}
		b.mu.Lock()
	}
	if len(items) > 0 {
		b.overflow = append(b.overflow, items...)
		b.setPaused(true)
		b.refill()
	}
}

// take returns nil once ctx has ended.
func (b *inbox) take(ctx context.Context) []*sequence.Item {
	select {
	case items := <-b.batches:
		b.mu.Lock()
		defer b.mu.Unlock()
		b.refill()
		return items
	case <-ctx.Done():
		return nil
	}
}

func (b *inbox) refill() {
	if len(b.overflow) > 0 && len(b.batches) < inboxSize {
		b.batches <- b.overflow
		b.overflow = nil
		b.setPaused(false)
	}
}

func (b *inbox) empty() bool { return len(b.batches) == 0 }
