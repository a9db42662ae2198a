package console

import (
	"time"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/schema"
)

// row is an event as the page lists it: where it lies, and its attributes.
type row struct {
	kafka.TopicPartition
	Offset    int64     `json:"offset"`
	Published time.Time `json:"published"`
	// Delivery is the same in rows that are one event in several topics, should two answers have it.
	Delivery string `json:"delivery,omitempty"`
	// Event is nil for a record that is not an envelope.
	Event         *schema.Event `json:"event"`
	Failures      []failure     `json:"failures,omitempty"`
	RedeliveredTo string        `json:"redeliveredTo,omitempty"`
}

// failure is a headers.DeadLetter.
type failure struct {
	Error     string `json:"error"`
	Group     string `json:"group"`
	Topic     string `json:"topic"`
	Partition int    `json:"partition"`
	Offset    int64  `json:"offset"`
}

func rowOf(d history.Delivery) row {
	r := row{TopicPartition: d.Record.TopicPartition, Offset: d.Record.Offset, Published: d.Record.Published}
	if d.Event.ID != "" {
		r.Event = &d.Event
	}
	if letter := headers.ReadDeadLetter(d.Record.Headers); letter != nil {
		r.Failures = []failure{failure(*letter)}
	}
	if redelivery := headers.ReadRedelivery(d.Record.Headers); redelivery != nil {
		r.RedeliveredTo = redelivery.Group
	}
	return r
}
