package history

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

// maxTrace bounds the bytes of the events that a trace holds.
const maxTrace = 64 << 20

// Trace finds the events of a resource, in the one partition of each topic that
// its id maps to. With everywhere it reads all partitions, and also finds the
// events that refer to the id.
func (s Scanner) Trace(ctx context.Context, topics []string, id string, everywhere bool) (*Timeline, error) {
	spans, err := s.Spans(ctx, topics, kafka.Earliest, kafka.Latest)
	if err != nil {
		return nil, err
	}
	if s.Keep = Mentioning(id); !everywhere {
		needle := []byte(id)
		spans, s.Keep = read.Holding(spans, needle), func(key, _ []byte) bool { return bytes.Equal(key, needle) }
	}
	timeline := &Timeline{MaxBytes: maxTrace}
	return timeline, s.Scan(ctx, spans, func(record read.Record) error {
		if delivery, err := NewDelivery(record); err != nil {
			timeline.Unreadable++
		} else if RefersTo(&delivery.Event, id) {
			timeline.Add(delivery)
		}
		return nil
	})
}

// Mentioning returns a Keep that passes over the records whose attributes
// cannot hold the text, without decoding them.
func Mentioning(text string) func(key, value []byte) bool {
	needle, escaped := []byte(text), strings.ContainsAny(text, `"\`)
	return func(_, value []byte) bool {
		return escaped || bytes.Contains(read.Record{Value: value}.Head(), needle)
	}
}

// RefersTo reports whether id is the event's own, or that of its resource,
// order, subscription, transaction or customer.
func RefersTo(e *schema.Event, id string) bool {
	return slices.Contains([]string{e.Subject, e.ID, e.OrderID, e.SubscriptionID, e.TransactionID, e.CustomerID, e.ConsumerID}, id)
}
