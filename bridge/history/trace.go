package history

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

// maxTrace bounds the bytes of the events that a trace holds.
const maxTrace = 64 << 20

// Trace finds the events of a resource, or all those of the payment that it belongs to. It
// first reads the one partition of each topic that the id maps to, and the others only if the
// id is not a key. With everywhere it always does, and also finds the events that refer to the id.
func (s Scanner) Trace(ctx context.Context, topics []string, id string, everywhere bool) (*Timeline, error) {
	spans, err := s.Spans(ctx, topics, kafka.Earliest, kafka.Latest)
	if err != nil {
		return nil, err
	}
	t := &trace{Scanner: s, spans: spans, found: map[location]Delivery{}, followed: map[string]bool{}, timeline: &Timeline{MaxBytes: maxTrace}}
	if !everywhere {
		if err := t.follow(ctx, id); err != nil {
			return nil, err
		}
	}
	if everywhere || !t.hasOrigin() {
		err = t.scan(ctx, spans, Mentioning(id), func(e *schema.Event) bool {
			return e.Subject == id || e.TransactionID == id || everywhere && RefersTo(e, id)
		})
	}
	for keys := t.leads(); err == nil && len(keys) > 0; keys = t.leads() {
		err = t.follow(ctx, keys...)
	}
	for _, d := range t.inOrder() {
		t.timeline.Add(d)
	}
	return t.timeline, err
}

// ByPublishing is a total order of records.
func ByPublishing(a, b Delivery) int {
	return cmp.Or(a.Record.Published.Compare(b.Record.Published), a.Record.Compare(b.Record.TopicPartition), cmp.Compare(a.Record.Offset, b.Record.Offset))
}

type location struct {
	kafka.TopicPartition
	offset int64
}

// trace is one call of Trace.
type trace struct {
	Scanner
	spans    []read.Span
	found    map[location]Delivery
	size     int
	followed map[string]bool
	timeline *Timeline
}

func (t *trace) scan(ctx context.Context, spans []read.Span, keep func(key, value []byte) bool, matches func(*schema.Event) bool) error {
	t.Keep = keep
	return t.Scan(ctx, spans, func(record read.Record) error {
		at := location{record.TopicPartition, record.Offset}
		d, err := NewDelivery(record)
		switch _, known := t.found[at]; {
		case err != nil:
			t.timeline.Unreadable++
		case known || !matches(&d.Event):
		case t.size > maxTrace:
			t.timeline.Omitted++
		default:
			t.found[at], t.size = d, t.size+len(record.Value)+stepOverhead
		}
		return nil
	})
}

// follow finds the records with some keys.
func (t *trace) follow(ctx context.Context, keys ...string) error {
	wanted, holding := map[string]bool{}, map[read.Span]bool{}
	for _, key := range keys {
		wanted[key], t.followed[key] = true, true
		for _, span := range read.Holding(t.spans, []byte(key)) {
			holding[span] = true
		}
	}
	return t.scan(ctx, slices.Collect(maps.Keys(holding)), func(key, _ []byte) bool { return wanted[string(key)] }, func(*schema.Event) bool { return true })
}

// inOrder returns what was found by the time of publishing, but each partition's records by their offsets.
func (t *trace) inOrder() []Delivery {
	all := slices.SortedFunc(maps.Values(t.found), ByPublishing)
	byOffset := map[kafka.TopicPartition][]Delivery{}
	for _, d := range slices.SortedFunc(slices.Values(all), func(a, b Delivery) int { return cmp.Compare(a.Record.Offset, b.Record.Offset) }) {
		byOffset[d.Record.TopicPartition] = append(byOffset[d.Record.TopicPartition], d)
	}
	for i, d := range all {
		queue := byOffset[d.Record.TopicPartition]
		all[i], byOffset[d.Record.TopicPartition] = queue[0], queue[1:]
	}
	return all
}

// hasOrigin reports whether anything was found but refunds, disputes and the records of earlier releases,
// which may lie apart from their payment.
func (t *trace) hasOrigin() bool {
	for _, d := range t.found {
		if d.Event.Scope != "" && d.Event.Action != schema.ActionRefund && d.Event.Action != schema.ActionDispute {
			return true
		}
	}
	return false
}

// leads returns the keys that are yet to be followed.
func (t *trace) leads() []string {
	keys := map[string]bool{}
	for _, d := range t.found {
		for _, key := range PaymentKeys(&d.Event) {
			if !t.followed[key] {
				keys[key] = true
			}
		}
	}
	return slices.Collect(maps.Keys(keys))
}

// PaymentKeys returns the keys under which the other events of an event's payment may lie. Those
// of earlier releases, and those that do not name the payment, have the id of one of its objects.
func PaymentKeys(e *schema.Event) (keys []string) {
	if e.PaymentID == "" {
		return nil
	}
	keys = []string{e.PaymentID, e.Subject}
	if e.Action == schema.ActionDispute {
		keys = append(keys, e.TransactionID)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

// Mentioning returns a Keep that passes over the records whose attributes
// cannot hold the text, without decoding them.
func Mentioning(text string) func(key, value []byte) bool {
	needle, escaped := []byte(text), strings.ContainsAny(text, `"\`)
	return func(_, value []byte) bool {
		return escaped || bytes.Contains(read.Record{Value: value}.Head(), needle)
	}
}

// About returns a Keep that passes over the records of which neither the key nor the subject can be among some ids.
func About(ids map[string]bool) func(key, value []byte) bool {
	return func(key, value []byte) bool {
		_, rest, _ := bytes.Cut(read.Record{Value: value}.Head(), []byte(`"subject":"`))
		subject, _, _ := bytes.Cut(rest, []byte(`"`))
		return ids[string(key)] || ids[string(subject)] || bytes.IndexByte(subject, '\\') >= 0
	}
}

// RefersTo reports whether id is the event's own, or that of its resource, payment,
// order, subscription, transaction or customer.
func RefersTo(e *schema.Event, id string) bool {
	return slices.Contains([]string{e.Subject, e.ID, e.PaymentID, e.OrderID, e.SubscriptionID, e.TransactionID, e.CustomerID, e.ConsumerID}, id)
}
