package sequence

import (
	"cmp"
	"container/heap"
	"time"
)

// maxHeld bounds a window, in bytes. Beyond it, events are released early.
const maxHeld = 8 << 20

// window reorders one partition. Records leave in the order of their offsets,
// except that each takes along, ahead of itself, the events of its resource
// that happened before it.
type window struct {
	length time.Duration
	// items are in the order of offsets. The first has not been released.
	items     []*Item
	bytes     int
	published time.Time // of the latest record
}

func (w *window) add(it *Item) {
	w.items, w.bytes, w.published = append(w.items, it), w.bytes+it.size(), it.Published
	if it.hasOrder() {
		heap.Push(peersOf(it), it)
	}
}

func (w *window) full() bool { return w.bytes > maxHeld }

// wait returns how long the first record has yet to be held. There must be one.
// In a backlog the records' own times show the window pass, so it costs no time.
func (w *window) wait() time.Duration {
	first := w.items[0]
	if w.full() || !first.hasOrder() || w.published.Sub(first.Published) > w.length {
		return 0
	}
	return w.length - time.Since(first.added)
}

// release removes and returns the next item for the handler: the first, or an
// event that has to go before it.
func (w *window) release() *Item {
	it := w.items[0]
	if it.hasOrder() {
		it = heap.Pop(peersOf(it)).(*Item)
	}
	it.released, it.early = true, it != w.items[0]
	for len(w.items) > 0 && w.items[0].released {
		w.bytes -= shift(&w.items).size()
	}
	return it
}

// shift removes and returns the first of a list.
func shift(items *[]*Item) *Item {
	first := (*items)[0]
	(*items)[0], *items = nil, (*items)[1:]
	return first
}

// byRank is a heap of the events that the ordering rule can compare: those of
// one resource, either all with a payload time or all without.
type byRank struct{ items []*Item }

func peersOf(it *Item) *byRank {
	if it.Event.Ordered() {
		return &it.resource.inWindow[1]
	}
	return &it.resource.inWindow[0]
}

func (t *byRank) Len() int      { return len(t.items) }
func (t *byRank) Swap(i, j int) { t.items[i], t.items[j] = t.items[j], t.items[i] }
func (t *byRank) Push(x any)    { t.items = append(t.items, x.(*Item)) }

func (t *byRank) Less(i, j int) bool {
	a, b := t.items[i].Event.Position(), t.items[j].Event.Position()
	return cmp.Or(a.Rank(b), cmp.Compare(t.items[i].Offset, t.items[j].Offset)) < 0
}

func (t *byRank) Pop() any {
	n := len(t.items) - 1
	last := t.items[n]
	t.items[n], t.items = nil, t.items[:n]
	return last
}
