package search

import (
	"time"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// walk lists the matches in many partitions, newest first.
type walk struct {
	filter  *matcher
	limit   int
	cursors []*cursor
	rows    []*history.Delivery
	listed  history.Deliveries
}

// cursor is how far back a walk has read one partition.
type cursor struct {
	// Span is the part that is unread.
	read.Span
	// reached is the time of the oldest record read, or zero before any.
	reached time.Time
	// matches have been read but not yet listed. The newest is last.
	matches []history.Delivery
}

func newWalk(f *matcher, spans []read.Span, limit int) *walk {
	w := &walk{filter: f, limit: limit, listed: history.Deliveries{}}
	for _, span := range spans {
		w.cursors = append(w.cursors, &cursor{Span: span})
	}
	return w
}

// offset is that of the oldest record that the cursor is done with.
func (t *cursor) offset() int64 {
	if len(t.matches) > 0 {
		return t.matches[len(t.matches)-1].Record.Offset + 1
	}
	return t.To
}

func (w *walk) offsets() (offsets []int64) {
	for _, t := range w.cursors {
		offsets = append(offsets, t.offset())
	}
	return offsets
}

func (w *walk) left() (records int64) {
	for _, t := range w.cursors {
		records += t.offset() - t.From
	}
	return records
}

func (w *walk) done() bool { return len(w.rows) == w.limit || w.left() == 0 }

// read goes further back in the partitions that have no match waiting, and
// lists what it then can. scan must show v the newest part of each span, and return those parts.
func (w *walk) read(scan func(unread []read.Span, v visitor) ([]read.Span, error)) error {
	var unread []read.Span
	found := map[kafka.TopicPartition]*cursor{}
	for _, t := range w.cursors {
		if len(t.matches) == 0 && t.From < t.To {
			unread, found[t.TopicPartition] = append(unread, t.Span), &cursor{}
		}
	}
	chunks, err := scan(unread, visitor{
		mayMatch: func(record read.Record) bool {
			if t := found[record.TopicPartition]; t.reached.IsZero() {
				t.reached = record.Published
			}
			return w.filter.mayMatch(record)
		},
		visit: func(d history.Delivery) {
			if t := found[d.Record.TopicPartition]; w.filter.matches(&d) {
				if t.matches = append(t.matches, d); len(t.matches) > w.limit { // It is left for a later page.
					t.To, t.reached, t.matches = t.matches[0].Record.Offset+1, t.matches[0].Record.Published, t.matches[1:]
				}
			}
		},
	})
	if err != nil {
		return err
	}
	for _, t := range w.cursors {
		if news := found[t.TopicPartition]; news != nil {
			t.To, t.reached, t.matches, chunks = max(chunks[0].From, news.To), news.reached, news.matches, chunks[1:]
		}
	}
	w.list()
	return nil
}

// list moves matches to the rows, up to the first that an unread record might follow.
// A record of a delivery that is listed joins its row.
func (w *walk) list() {
	for {
		var newest *cursor
		var latest time.Time
		for _, t := range w.cursors {
			at := t.reached
			switch {
			case len(t.matches) > 0:
				at = t.matches[len(t.matches)-1].Record.Published
			case t.From == t.To:
				continue
			case at.IsZero():
				return
			}
			if newest == nil || at.After(latest) {
				newest, latest = t, at
			}
		}
		if newest == nil || len(newest.matches) == 0 {
			return
		}
		last := len(newest.matches) - 1
		if d := newest.matches[last]; !w.listed.Join(&d) {
			if len(w.rows) == w.limit {
				return
			}
			w.listed.Add(&d)
			w.rows = append(w.rows, &d)
		}
		newest.matches = newest.matches[:last]
	}
}
