package history

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// cursor is a span that is being read.
type cursor struct {
	read.Span
	// next is the offset to fetch next, and reached the time of the record before it.
	next    int64
	reached time.Time
	// checked is what next was at the last check.
	checked int64
	queue   []read.Record
	// fetchSize is how many records the last fetch brought.
	fetchSize int
	paused    bool
}

// behind reports whether the span has records that are still to be fetched.
func (l *cursor) behind() bool { return l.next < l.To }

// merge puts the records of many partitions in the order of their times.
type merge struct {
	cursors []*cursor
	// following takes the records past the spans' ends too.
	following bool
}

func newMerge(spans []read.Span, following bool) *merge {
	m := &merge{following: following}
	m.addNew(spans)
	return m
}

func (m *merge) cursor(partition kafka.TopicPartition) *cursor {
	if i := slices.IndexFunc(m.cursors, func(l *cursor) bool { return l.TopicPartition == partition }); i >= 0 {
		return m.cursors[i]
	}
	return nil
}

// addNew gives a cursor to each span that has none.
func (m *merge) addNew(spans []read.Span) (added bool) {
	for _, span := range spans {
		if m.cursor(span.TopicPartition) == nil {
			m.cursors, added = append(m.cursors, &cursor{Span: span, next: span.From}), true
		}
	}
	return added
}

// dropDeleted removes the cursors whose topics are not among the current ones,
// and moves the others past what retention has removed.
func (m *merge) dropDeleted(current []read.Span) (deleted []read.Span) {
	m.cursors = slices.DeleteFunc(m.cursors, func(l *cursor) bool {
		i := slices.IndexFunc(current, func(s read.Span) bool { return s.TopicPartition == l.TopicPartition && s.TopicID == l.TopicID })
		if i < 0 {
			deleted = append(deleted, l.Span)
		} else {
			l.next = max(l.next, current[i].From)
		}
		return i < 0
	})
	return deleted
}

// add queues what was fetched from a partition.
func (m *merge) add(partition kafka.TopicPartition, fetched []*kgo.Record, keep func(key, value []byte) bool) {
	l := m.cursor(partition)
	if l == nil || len(fetched) == 0 {
		return
	}
	for _, r := range fetched {
		switch {
		case r.Attrs.IsControl(), !m.following && (r.Offset < l.next || r.Offset >= l.To):
		case keep == nil:
			l.queue = append(l.queue, read.NewRecord(r))
		case keep(r.Key, r.Value): // A few records must not hold their whole fetches in memory.
			l.queue = append(l.queue, read.NewRecord(r).Clone())
		}
	}
	last := fetched[len(fetched)-1]
	l.next, l.reached, l.fetchSize = last.Offset+1, last.Timestamp, len(fetched)
}

// drain visits the queued records up to the first that an unfetched one might
// precede, or with all set, every one.
func (m *merge) drain(all bool, visit func(read.Record) error) error {
	cursors := slices.DeleteFunc(slices.Clone(m.cursors), func(l *cursor) bool { return len(l.queue) == 0 && !l.behind() })
	for {
		var first *cursor
		var earliest time.Time
		for _, l := range cursors {
			at := l.reached
			if len(l.queue) > 0 {
				at = l.queue[0].Published
			} else if all || !l.behind() {
				continue
			}
			if first == nil || at.Before(earliest) {
				first, earliest = l, at
			}
		}
		if first == nil || len(first.queue) == 0 {
			return nil
		}
		record := first.queue[0]
		first.queue[0], first.queue = read.Record{}, first.queue[1:]
		if err := visit(record); err != nil {
			return err
		}
	}
}

// sated reports whether fetching more for a cursor would only waste memory.
func (m *merge) sated(l *cursor) bool {
	return len(l.queue) > 2*l.fetchSize || !m.following && !l.behind()
}

func (m *merge) progress() (done, total int64) {
	for _, l := range m.cursors {
		done, total = done+min(l.next, l.To)-l.From, total+l.To-l.From
	}
	return done, total
}

// awaited returns a partition that is behind and has nothing queued.
func (m *merge) awaited() (partition kafka.TopicPartition) {
	for _, l := range m.cursors {
		if l.behind() && len(l.queue) == 0 {
			partition = l.TopicPartition
		}
	}
	return partition
}
