package sequence

import (
	"slices"

	"github.com/hookbus/hookbus/schema"
)

// maxNotes is how far back within one resource a replay can be followed.
const maxNotes = 32

// resource is what a queue knows of one while it holds any of its events.
type resource struct {
	held int
	// latest is of the events that were handled, up to where the queue stands. ahead is of
	// all that the group has ever handled, if that is more: the queue may be replaying.
	latest, ahead schema.Latest
	// noted has the offsets of the notes behind latest, and trimmed is set if they were too old to be kept.
	noted   []int64
	trimmed bool
	// inWindow has those in the window without a payload time, and those with one.
	inWindow [2]byRank
	// line holds those released and not done. Only the first may be with the handler.
	line []*Item
}

// recall takes all the resource's notes, in the order of their offsets, and that of its first item.
func (r *resource) recall(notes []note, offset int64) {
	for _, n := range notes {
		switch {
		case n.offset >= offset:
			r.ahead = merge(r.ahead, n.latest)
		case slices.Contains(r.noted, n.offset): // A replay wrote it again.
			r.latest = merge(r.latest, n.latest)
		default:
			r.latest, r.noted = n.latest, append(r.noted, n.offset)
		}
	}
	r.trimmed = len(r.noted) == 0 && len(notes) >= maxNotes
}

func merge(a, b schema.Latest) schema.Latest {
	for _, p := range b.Positions {
		a = a.WithPosition(p)
	}
	a.Repeated = a.Repeated || b.Repeated
	return a
}

// note returns how far the resource has come, by an item that is done.
func (r *resource) note(it *Item) note {
	n := note{resource: it.Event.Resource(), offset: it.Offset, latest: r.latest, published: it.Published}
	if r.noted = append(r.noted, it.Offset); len(r.noted) > maxNotes {
		r.noted = r.noted[len(r.noted)-maxNotes:]
		n.trimBelow = r.noted[0]
	}
	return n
}
