package sequence

import (
	"time"

	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

// Role is what a record is to the group that reads it.
type Role int

const (
	// Wanted is an event for the handler.
	Wanted Role = iota
	// Unwanted is an event of a type that the handler does not take. It still
	// makes earlier events stale.
	Unwanted
	// Corrupt is a record that is not an envelope.
	Corrupt
	// Foreign only takes up an offset: a transaction's marker, or a copy for another group.
	Foreign
)

// Marks are those of consumer.Event.
type Marks struct{ Stale, UnknownOrder, Redelivered bool }

// Item is a record on its way to the handler.
type Item struct {
	read.Record
	// Epoch is the leader epoch in which the record was written.
	Epoch int32
	Role  Role
	Event schema.Event
	// Err is why a record is Corrupt.
	Err        error
	Redelivery *headers.Redelivery
	DeadLetter *headers.DeadLetter

	// Moved is set where the key's events now go to another partition, and AfterGap
	// where the records before this one expired unread.
	Moved, AfterGap bool
	// Rekeyed is set where an earlier release may have put the resource's events under another key.
	Rekeyed bool

	// Failures counts the attempts that count against the event, and Failed is when any last failed.
	Failures int
	Failed   time.Time

	// Marks and Skip are set by Queue.Next. An item to skip is not for the handler.
	Marks
	Skip bool

	added time.Time
	// released is set once it has left the window, and early if that was ahead of a lower offset.
	released, early, done bool
	resource              *resource
	copies                *copies
}

func (it *Item) isEvent() bool { return it.Role == Wanted || it.Role == Unwanted }

// hasOrder reports whether another event could be known to belong before it.
func (it *Item) hasOrder() bool {
	return it.isEvent() && !it.Event.Stateless && it.Event.Position().Known()
}

// size is about how much memory it holds.
func (it *Item) size() int { return len(it.Value) + 512 }

// disputesMemory reports whether an item is a reparsed copy that the topic shows to be current, and the memory
// stale. Then either the memory has the times that were wrong, or a later event has come since.
func (it *Item) disputesMemory() bool {
	if it.Role != Wanted || it.Redelivery == nil || it.Redelivery.Stale || it.Event.Reparsed.IsZero() {
		return false
	}
	stale, _ := it.resource.latest.Judge(&it.Event)
	return stale
}

// mark judges an item, once all that go before it are done. lasting says
// whether the group's memory outlives a process, and since from when it is complete.
func (it *Item) mark(lasting bool, since time.Time) {
	if it.Role != Wanted {
		it.Skip = it.Role != Corrupt
		return
	}
	at, handled := it.copies.find(it)
	if it.copies.repeats(it) {
		it.resource.latest.Repeated = true
	}
	// If it was handled at this very offset, this is a replay and not a copy.
	it.Skip = handled && at < it.Offset && it.Redelivery == nil
	it.Redelivered = handled
	latest := it.resource.latest
	if !handled { // It is no part of a replay, so the handler may not get the later events again.
		latest = merge(latest, it.resource.ahead)
	}
	it.Stale, it.UnknownOrder = latest.Judge(&it.Event)
	if it.Event.Subject != "" && !it.Event.Stateless {
		it.UnknownOrder = it.UnknownOrder || it.Moved || it.mayLackLater(since)
	}
	if r := it.Redelivery; r != nil {
		it.Stale, it.UnknownOrder = it.Stale || r.Stale, it.UnknownOrder || r.UnknownOrder
		it.Redelivered = it.Redelivered || r.Committed && !lasting
	}
	it.UnknownOrder = it.UnknownOrder && !it.Stale
	if it.DeadLetter != nil && !it.Event.Stateless { // What came after it is in another topic.
		it.Stale, it.UnknownOrder = true, true
	}
}
