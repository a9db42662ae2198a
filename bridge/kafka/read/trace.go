package read

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/schema"
)

// maxTrace bounds the bytes of the events that a trace holds.
const maxTrace = 64 << 20

// Step is one event of a trace.
type Step struct {
	Record Record
	Event  schema.Event
	// Late is set where a later event of the same resource was published first.
	Late bool
	// Copies counts the further records with the same id, in any topic.
	Copies int
}

// Timeline is the events that a trace found, by payload time. Those that have
// only a time of receipt are placed by it.
type Timeline struct {
	Steps []Step
	// Omitted counts the later records for which there was no room.
	Omitted int
	// Unreadable counts the matching records that are not envelopes.
	Unreadable int
}

// Trace finds the events of a resource, in the one partition of each topic that
// its id maps to. With everywhere it reads all partitions, and also finds the
// events that refer to the id as an order, subscription, transaction or consumer.
func (s Scanner) Trace(ctx context.Context, topics []string, id string, everywhere bool) (*Timeline, error) {
	spans, err := s.Pool.Spans(ctx, topics, kafka.Earliest)
	if err != nil {
		return nil, err
	}
	needle := []byte(id)
	if everywhere {
		escaped := strings.ContainsAny(id, `"\`)
		s.Keep = func(_, value []byte) bool {
			attributes, _ := split(value)
			return escaped || bytes.Contains(attributes, needle)
		}
	} else {
		spans = holding(spans, needle)
		s.Keep = func(key, _ []byte) bool { return bytes.Equal(key, needle) }
	}

	t := tracer{places: map[string]int{}, newest: map[string]*schema.Event{}}
	err = s.Scan(ctx, spans, func(record Record) error {
		e, err := record.Event()
		if err != nil {
			t.Unreadable++
		} else if slices.Contains([]string{e.Subject, e.ID, e.OrderID, e.SubscriptionID, e.TransactionID, e.ConsumerID}, id) {
			t.add(Step{Record: record, Event: e})
		}
		return nil
	})
	slices.SortStableFunc(t.Steps, func(a, b Step) int { return a.Event.Time.Compare(b.Event.Time) })
	return &t.Timeline, err
}

// holding keeps, of each topic's spans, the one that holds the key.
func holding(spans []kafka.Span, key []byte) []kafka.Span {
	partitions := map[string]int{}
	for _, span := range spans {
		partitions[span.Topic]++
	}
	return slices.DeleteFunc(spans, func(span kafka.Span) bool { return span.Partition != kafka.Partition(key, partitions[span.Topic]) })
}

type tracer struct {
	Timeline
	size   int
	places map[string]int           // by event id, the index of its step
	newest map[string]*schema.Event // by resource
}

func (t *tracer) add(step Step) {
	if i, seen := t.places[step.Event.ID]; seen {
		first := &t.Steps[i]
		if first.Copies++; first.Event.Redacted && !step.Event.Redacted {
			first.Record, first.Event = step.Record, step.Event
		}
		return
	}
	if t.size += len(step.Record.Value); t.size > maxTrace {
		t.Omitted++
		return
	}
	resource := step.Event.Source + " " + step.Event.Key()
	newest := t.newest[resource]
	if step.Late = newest != nil && step.Event.Before(newest); !step.Late && step.Event.Ordered() {
		t.newest[resource] = &step.Event
	}
	t.places[step.Event.ID], t.Steps = len(t.Steps), append(t.Steps, step)
}
