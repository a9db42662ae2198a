package consumer

import (
	"container/heap"
	"time"

	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

// maxHeld bounds a partition's window, in bytes of records. Beyond it, events
// are released early.
const maxHeld = 8 << 20

// item is a record on its way to the handler.
type item struct {
	read.Record
	event   schema.Event
	corrupt error
	// fetched is when it was read.
	fetched time.Time

	released bool
	resource *resource
	copies   *copies
}

// resource is what a window knows of a key while it holds any of its events.
type resource struct {
	held    int
	ordered byTime
	// newest is the latest payload time among the events that were handled.
	newest time.Time
}

// copies is what a window knows of an id while it holds any record with it.
type copies struct {
	held int
	// handledAt is the lowest offset at which the id was handled, or notHandled.
	handledAt int64
}

// window reorders one partition. Records leave in the order of their offsets,
// except that each takes along, ahead of itself, the events of its resource
// that happened before it.
type window struct {
	length time.Duration
	// queue is in the order of offsets. Its first item has not been released.
	queue     []*item
	bytes     int
	published time.Time // of the latest record
	resources map[string]*resource
	ids       map[string]*copies
}

func newWindow(length time.Duration) *window {
	return &window{length: length, resources: map[string]*resource{}, ids: map[string]*copies{}}
}

// add takes in a record, and what the group's memory says of it. The memory
// counts only where the window does not know better.
func (w *window) add(it *item, past recollection) {
	w.queue, w.bytes, w.published = append(w.queue, it), w.bytes+len(it.Value), it.Published
	if it.corrupt != nil {
		return
	}
	if it.resource = w.resources[it.event.Key()]; it.resource == nil {
		it.resource = &resource{newest: past.newest}
		w.resources[it.event.Key()] = it.resource
	}
	if it.copies = w.ids[it.event.ID]; it.copies == nil {
		it.copies = &copies{handledAt: past.handledAt}
		w.ids[it.event.ID] = it.copies
	}
	it.resource.held++
	it.copies.held++
	if it.event.Ordered() {
		heap.Push(&it.resource.ordered, it)
	}
}

func (w *window) full() bool { return w.bytes > maxHeld }

// wait returns how long the first record has yet to be held. There must be one.
// In a backlog the records' own times show the window pass, so it costs no time.
func (w *window) wait(now time.Time) time.Duration {
	first := w.queue[0]
	if w.full() || first.corrupt != nil || !first.event.Ordered() || w.published.Sub(first.Published) > w.length {
		return 0
	}
	return w.length - now.Sub(first.fetched)
}

// release removes and returns the next item for the handler: the first, or an
// event that has to go before it.
func (w *window) release() *item {
	it := w.queue[0]
	if it.corrupt == nil && it.event.Ordered() {
		it = heap.Pop(&it.resource.ordered).(*item)
	}
	it.released = true
	for len(w.queue) > 0 && w.queue[0].released {
		w.bytes -= len(w.queue[0].Value)
		w.queue[0], w.queue = nil, w.queue[1:]
	}
	if it.corrupt != nil {
		return it
	}
	if it.resource.held--; it.resource.held == 0 {
		delete(w.resources, it.event.Key())
	}
	if it.copies.held--; it.copies.held == 0 {
		delete(w.ids, it.event.ID)
	}
	return it
}

// byTime is a heap of items, by payload time and then offset.
type byTime []*item

func (h byTime) Len() int      { return len(h) }
func (h byTime) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *byTime) Push(x any)   { *h = append(*h, x.(*item)) }

func (h byTime) Less(i, j int) bool {
	a, b := h[i], h[j]
	return a.event.Before(&b.event) || !b.event.Before(&a.event) && a.Offset < b.Offset
}

func (h *byTime) Pop() any {
	n := len(*h) - 1
	last := (*h)[n]
	(*h)[n], *h = nil, (*h)[:n]
	return last
}
