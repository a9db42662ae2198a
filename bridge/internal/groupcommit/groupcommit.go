// Package groupcommit shares round trips among goroutines without a timer. A
// lone item is sent at once; whatever arrives while a round trip is under way
// forms the next batch.
package groupcommit

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
)

// ErrFull refuses an item that would wait behind too many others.
var ErrFull = errors.New("too much is waiting to be sent")

// Queue batches items of type T. Its fields must be set before first use. It
// runs a goroutine only while it has work, so it needs no closing.
type Queue[T any] struct {
	// Flush makes one round trip and leaves the outcome in the items. Calls do
	// not overlap, and the slice is Flush's own.
	Flush func(items []*T)
	// MaxWeight bounds the sum of the weights in a batch. A heavier item goes alone.
	MaxWeight int
	// MaxBatches bounds how many batches may wait.
	MaxBatches int

	mu       sync.Mutex
	waiting  []*batch[T]
	flushing bool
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
	if !q.flushing {
		q.flushing = true
		go q.drain()
	}
	return Ticket[T]{q, last, item}, nil
}

func (q *Queue[T]) drain() {
	for {
		// Goroutines that are ready to run may be about to add. If there are none,
		// as for a lone item, this returns at once.
		runtime.Gosched()
		q.mu.Lock()
		if len(q.waiting) == 0 {
			q.flushing = false
			q.mu.Unlock()
			return
		}
		next := q.waiting[0]
		q.waiting = slices.Delete(q.waiting, 0, 1)
		items := next.items
		next.items = nil
		q.mu.Unlock()

		if len(items) > 0 {
			q.Flush(items)
		}
		close(next.done)
	}
}

// Wait returns nil once the item has been flushed. If ctx ends first, the item
// is still sent, unless it is withdrawn.
func (t Ticket[T]) Wait(ctx context.Context) error {
	select {
	case <-t.batch.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Withdraw takes the item out of the queue, unless its round trip has begun.
func (t Ticket[T]) Withdraw() {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	t.batch.items = slices.DeleteFunc(t.batch.items, func(item *T) bool { return item == t.item })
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
