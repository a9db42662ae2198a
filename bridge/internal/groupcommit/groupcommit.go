// Package groupcommit shares round trips among goroutines without a timer. A
// lone item is sent at once; whatever arrives while a round trip is under way
// forms the next batch. Toward a distant server, a few round trips overlap.
package groupcommit

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// distant is the round trip beyond which waiting for the one under way costs
	// more than sending smaller batches does.
	distant    = 2 * time.Millisecond
	maxOverlap = 12
	// usualOverlap is how many round trips overlap under steady load.
	usualOverlap = 7
)

// ErrFull refuses an item that would wait behind too many others.
var ErrFull = errors.New("too much is waiting to be sent")

// Queue batches items of type T. Its fields must be set before first use. It
// runs a goroutine only while it has work, so it needs no closing.
type Queue[T any] struct {
	// Flush makes one round trip and leaves the outcome in the items. Calls
	// may overlap, so items that wait at the same time keep no order.
	Flush func(items []*T)
	// MaxWeight bounds the sum of the weights in a batch. A heavier item goes alone.
	MaxWeight int
	// MaxBatches bounds how many batches may wait.
	MaxBatches int

	mu       sync.Mutex
	waiting  []*batch[T]
	flushing int // how many goroutines are at it
	lastSent time.Time
	// fastest follows the shortest round trips, which load has not lengthened.
	fastest time.Duration
}

type batch[T any] struct {
	items  []*T // nil once Flush has them
	weight int
	done   chan struct{}
}

// Ticket is an item's place in a queue.
type Ticket[T any] struct {
	queue *Queue[T]
	batch *batch[T]
	item  *T
}

// Add queues an item. Until Wait returns nil, the item belongs to the queue.
func (q *Queue[T]) Add(item *T, weight int) (Ticket[T], error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if n := len(q.waiting); n == 0 || q.waiting[n-1].weight+weight > q.MaxWeight {
		if n == q.MaxBatches {
			return Ticket[T]{}, ErrFull
		}
		q.waiting = append(q.waiting, &batch[T]{items: make([]*T, 0, 16), done: make(chan struct{})})
	}
	last := q.waiting[len(q.waiting)-1]
	last.items, last.weight = append(last.items, item), last.weight+weight
	if q.flushing == 0 || q.mayOverlap() {
		q.flushing, q.lastSent = q.flushing+1, time.Now()
		go q.drain()
	}
	return Ticket[T]{q, last, item}, nil
}

// mayOverlap reports whether another round trip should begin beside those under way.
// The more there are, the longer it must be since the last, which spreads them out.
func (q *Queue[T]) mayOverlap() bool {
	gap := q.fastest * time.Duration(q.flushing) / (usualOverlap * usualOverlap)
	return q.fastest > distant && q.flushing < maxOverlap && time.Since(q.lastSent) > gap
}

func (q *Queue[T]) drain() {
	for {
		runtime.Gosched() // Those that are about to add an item then share this round trip.
		q.mu.Lock()
		if len(q.waiting) == 0 {
			q.flushing--
			q.mu.Unlock()
			return
		}
		next, sent := q.waiting[0], time.Now()
		items := next.items
		q.waiting, q.lastSent, next.items = slices.Delete(q.waiting, 0, 1), sent, nil
		q.mu.Unlock()

		if len(items) > 0 {
			q.Flush(items)
		}
		close(next.done)

		q.mu.Lock()
		q.fastest = min(time.Since(sent), q.fastest+q.fastest/16+50*time.Microsecond)
		q.mu.Unlock()
	}
}

// Wait returns nil once the item has been flushed. If ctx ends first, the item
// is still sent, unless it is withdrawn.
func (t Ticket[T]) Wait(ctx context.Context) error {
	select {
	case <-t.batch.done:
	case <-ctx.Done():
	}
	select {
	case <-t.batch.done: // Where both have happened, the outcome counts.
		return nil
	default:
		return ctx.Err()
	}
}

// Withdraw takes the item out of the queue, unless its round trip has begun. It
// reports whether it did.
func (t Ticket[T]) Withdraw() bool {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	before := len(t.batch.items)
	t.batch.items = slices.DeleteFunc(t.batch.items, func(item *T) bool { return item == t.item })
	return len(t.batch.items) < before
}

// Bounce ends the wait of every item whose round trip has not begun, after
// letting mark leave an outcome in it.
func (q *Queue[T]) Bounce(mark func(item *T)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, bounced := range q.waiting {
		for _, item := range bounced.items {
			mark(item)
		}
		close(bounced.done)
	}
	q.waiting = nil
}
