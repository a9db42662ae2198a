package sequence

import (
	"slices"
	"time"

	"github.com/hookbus/hookbus/schema"
)

// PublishSkew is how much older a record's timestamp may be than those before it in its partition.
const PublishSkew = 10 * time.Second

// coverage says which records a memory has: those below through that were published after since.
// The zero value has none.
type coverage struct {
	through int64
	since   time.Time
	// unscoped is when a record was last published without a scope, as by earlier releases, and renamed when
	// one was with another scope or key than those gave it. The two may be of one resource, but share no notes.
	unscoped, renamed time.Time
	// lost is set by recall, if the store is not as its last write left it.
	lost bool
}

// resume returns what a stored coverage is to a queue that was made at a time, and begins with an item that has records before it.
func (c *coverage) resume(first *Item, made time.Time) coverage {
	below := publishedBefore(first, made)
	if c.through < first.Offset || first.Offset == 0 {
		return coverage{through: first.Offset, since: below}
	}
	return coverage{through: first.Offset, since: earlier(below, c.since), unscoped: earlier(below, c.unscoped), renamed: earlier(below, c.renamed)}
}

// publishedBefore returns a time that no record below an item is after, given one at which they all existed.
func publishedBefore(it *Item, seen time.Time) time.Time {
	return earlier(it.Published.Add(PublishSkew), seen)
}

func isNarrow(e *schema.Event) bool { return e.Resource().Scope != e.Provider }

func (it *Item) isRenamed() bool { return it.Rekeyed || isNarrow(&it.Event) }

func (c *coverage) noteScope(it *Item) {
	if it.Rekeyed && c.renamed.IsZero() { // Other partitions may have had old records until now.
		c.unscoped = later(c.unscoped, it.Published)
	}
	if it.isRenamed() {
		c.renamed = later(c.renamed, it.Published)
	} else if it.Event.Unscoped() {
		c.unscoped = later(c.unscoped, it.Published)
	}
}

// sinceFor returns from when the memory has every record of an item's resource.
func (c *coverage) sinceFor(it *Item) time.Time {
	switch {
	case it.isRenamed():
		return later(c.since, c.unscoped)
	case it.Event.Scope == "":
		return later(c.since, c.renamed)
	}
	return c.since
}

// lacks notes that records may be missing which were published until a time.
func (c *coverage) lacks(until time.Time) { c.since = later(c.since, until) }

// mayLackLater reports whether an event that happened after an item's may have been published before since.
func (it *Item) mayLackLater(since time.Time) bool {
	if it.Redelivery != nil { // Its own marks tell of all that was published before it.
		return it.Published.Add(PublishSkew).Before(since)
	}
	notBefore := it.Event.NotBefore()
	if notBefore.IsZero() {
		notBefore = it.Event.RecordedTime.Add(-longestRetries)
	}
	return !since.IsZero() && notBefore.Before(since)
}

// longestRetries is how late an event is taken to be, at most, where nothing says when it happened.
const longestRetries = 30 * 24 * time.Hour

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func later(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
