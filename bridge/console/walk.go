package console

import (
	"time"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// walk lists the matches in many partitions, newest first.
type walk struct {
	filter *filter
	limit  int
	trails []*trail
	rows   []row
}

// trail is how far back a walk has read one partition.
type trail struct {
	// Span is the part that is unread.
	read.Span
	// reached is the time of the oldest record read, or zero before any.
	reached time.Time
	// matches have been read but not yet listed. The newest is last.
	matches []read.Delivery
}

func newWalk(f *filter, spans []read.Span, limit int) *walk {
	w := &walk{filter: f, limit: limit, rows: []row{}}
	for _, span := range spans {
		w.trails = append(w.trails, &trail{Span: span})
	}
	return w
}

// offset is that of the oldest record that the trail is done with.
func (t *trail) offset() int64 {
	if len(t.matches) > 0 {
		return t.matches[len(t.matches)-1].Record.Offset + 1
	}
	return t.To
}

func (w *walk) offsets() (offsets []int64) {
	for _, t := range w.trails {
		offsets = append(offsets, t.offset())
	}
	return offsets
}

func (w *walk) left() (records int64) {
	for _, t := range w.trails {
		records += t.offset() - t.From
	}
	return records
}

func (w *walk) done() bool { return len(w.rows) == w.limit || w.left() == 0 }

// read goes further back in the partitions that have no match waiting, and
// lists what it then can. scan must show v the newest part of each span, and return those parts.
func (w *walk) read(scan func(unread []read.Span, v visitor) ([]read.Span, error)) error {
	var unread []read.Span
	found := map[kafka.TopicPartition]*trail{}
	for _, t := range w.trails {
		if len(t.matches) == 0 && t.From < t.To {
			unread, found[t.TopicPartition] = append(unread, t.Span), &trail{}
		}
	}
	chunks, err := scan(unread, visitor{
		glance: func(record read.Record) bool {
			if t := found[record.TopicPartition]; t.reached.IsZero() {
				t.reached = record.Published
			}
			return w.filter.mayMatch(record)
		},
		visit: func(d read.Delivery) {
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
	for _, t := range w.trails {
		if news := found[t.TopicPartition]; news != nil {
			t.To, t.reached, t.matches, chunks = max(chunks[0].From, news.To), news.reached, news.matches, chunks[1:]
		}
	}
	w.list()
	return nil
}

// list moves matches to the rows, up to the first that an unread record might follow.
func (w *walk) list() {
	for len(w.rows) < w.limit {
		var newest *trail
		var latest time.Time
		for _, t := range w.trails {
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
		w.rows, newest.matches = append(w.rows, rowOf(newest.matches[last])), newest.matches[:last]
	}
}
