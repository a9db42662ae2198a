package history

import (
	"slices"
	"strconv"

	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

// Delivery is an event as the bridge published it once, to one topic or several.
type Delivery struct {
	// Record is an unredacted one, if any was read. Event is its attributes.
	Record read.Record
	Event  schema.Event
	Topics []string
	// PayloadIDs is set, from PayloadIDs, where the record is kept without its value.
	PayloadIDs []string
}

// NewDelivery returns the delivery that a record is part of.
func NewDelivery(record read.Record) (Delivery, error) {
	event, err := record.Attributes()
	return Delivery{Record: record, Event: event, Topics: []string{record.Topic}}, err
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
	d.Topics = append(slices.Clip(d.Topics), other.Record.Topic) // A copy of d may share the slice.
	slices.Sort(d.Topics)
	return true
}

// Deliveries joins the records that the bridge wrote to several topics at once, such
// as a redacted copy and its original. It goes by the records, not by today's routes.
type Deliveries map[string]*Delivery

// Key is the same for all the records of one delivery, and for no others.
func (d *Delivery) Key() string {
	return d.Event.ID + "@" + strconv.FormatInt(d.Event.RecordedTime.UnixNano(), 36)
}

// Join reports whether a record belongs to a delivery that was added, which then takes it in.
func (all Deliveries) Join(d *Delivery) bool {
	first := all[d.Key()]
	return first != nil && d.Original() && first.join(d)
}

// Add lets later records join a delivery.
func (all Deliveries) Add(d *Delivery) {
	if d.Original() {
		all[d.Key()] = d
	}
}
