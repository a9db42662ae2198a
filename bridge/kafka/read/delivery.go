package read

import (
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/schema"
)

// Delivery is an event as the bridge published it once, to one topic or several.
type Delivery struct {
	// Record is an unredacted one, if any was read. Event is its attributes.
	Record Record
	Event  schema.Event
	Topics []string
}

// NewDelivery returns the delivery that a record is part of.
func NewDelivery(record Record) (Delivery, error) {
	event, err := record.Attributes()
	return Delivery{record, event, []string{record.Topic}}, err
}

// Original reports whether the bridge wrote the record, rather than a consumer or redeliver.
func (d *Delivery) Original() bool {
	return headers.ReadDeadLetter(d.Record.Headers) == nil && headers.ReadRedelivery(d.Record.Headers) == nil
}

// join takes in a record of the same event, and reports whether its topic is a new one.
func (d *Delivery) join(other *Delivery) bool {
	if slices.Contains(d.Topics, other.Record.Topic) {
		return false
	}
	if d.Event.Redacted && !other.Event.Redacted {
		d.Record, d.Event = other.Record, other.Event
	}
	d.Topics = append(d.Topics, other.Record.Topic)
	slices.Sort(d.Topics)
	return true
}

const (
	// A Joiner holds a delivery for at most joinWait, and holds at most joinBytes.
	joinWait  = 300 * time.Millisecond
	joinBytes = 4 << 20
	// joinMemory is how many deliveries it remembers, at least, once it has passed them on.
	joinMemory = 1 << 14
)

// Joiner makes one delivery of the records that the bridge wrote to several
// topics at once, such as a redacted copy and its original. It holds each
// briefly, so that the others can catch up.
type Joiner struct {
	Emit func(*Delivery) error

	held          []heldDelivery
	size          int
	recent, older map[deliveryKey]*Delivery
}

type heldDelivery struct {
	*Delivery
	size  int
	since time.Time
}

type deliveryKey struct {
	id       string
	received int64
}

// Add takes the next record of a scan.
func (j *Joiner) Add(d Delivery) error {
	if d.Original() {
		key := deliveryKey{d.Event.ID, d.Event.RecordedTime.UnixNano()}
		for _, first := range []*Delivery{j.recent[key], j.older[key]} {
			if first != nil && first.join(&d) {
				return nil
			}
		}
		if j.recent == nil || len(j.recent) == joinMemory {
			j.recent, j.older = make(map[deliveryKey]*Delivery, joinMemory), j.recent
		}
		j.recent[key] = &d
	}
	j.held = append(j.held, heldDelivery{&d, len(d.Record.Value), time.Now()})
	j.size += len(d.Record.Value)
	return j.emitWhile(func() bool { return j.size > joinBytes })
}

// Tick passes on the deliveries that have waited long enough.
func (j *Joiner) Tick() error {
	return j.emitWhile(func() bool { return time.Since(j.held[0].since) > joinWait })
}

// Flush passes on all that it holds.
func (j *Joiner) Flush() error { return j.emitWhile(func() bool { return true }) }

func (j *Joiner) emitWhile(due func() bool) error {
	for len(j.held) > 0 && due() {
		first := j.held[0]
		j.held, j.size = j.held[1:], j.size-first.size
		if err := j.Emit(first.Delivery); err != nil {
			return err
		}
		*first.Delivery = Delivery{Topics: first.Topics} // Only these are needed to recognise a straggler.
	}
	return nil
}
