package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// Payload returns what an envelope was made from, for the endpoint that received it to parse again.
// It is not verified again: only authentic bodies reach a topic.
func (all Endpoints) Payload(e *schema.Event) (Payload, error) {
	endpoint := all[path.Base(e.Source)]
	if endpoint == nil || endpoint.Source() != e.Source {
		return Payload{}, fmt.Errorf("its endpoint, %s, is not in the configuration", e.Source)
	}
	return Payload{Endpoint: endpoint, Body: slices.Concat(e.Data, e.DataBase64), Kept: provider.Kept(e.Headers), Received: e.RecordedTime}, nil
}

// Reparse returns the envelope that its endpoint would now make of an event's data. It is still the same event.
func (all Endpoints) Reparse(old *schema.Event) (schema.Event, error) {
	payload, err := all.Payload(old)
	if err != nil {
		return schema.Event{}, err
	}
	events := Parse(payload)
	if len(events) != 1 || events[0].Type == schema.TypeQuarantined {
		return schema.Event{}, errors.New("its provider's declaration no longer reads it as one event")
	}
	e := events[0].Event
	e.ID, e.IDExpires, e.Dedupe, e.Redacted = old.ID, old.IDExpires, old.Dedupe, old.Redacted
	if old.Redacted { // These are in every copy, though its data may lack their sources.
		e.Subject, e.Scope, e.Refetch = cmp.Or(e.Subject, old.Subject), cmp.Or(old.Scope, e.Scope), cmp.Or(e.Refetch, old.Refetch)
		e.PaymentID, e.Environment = cmp.Or(e.PaymentID, old.PaymentID), cmp.Or(old.Environment, e.Environment)
		if !e.Ordered() {
			e.Time, e.TimeSource = old.Time, old.TimeSource
		}
	}
	return e, nil
}
