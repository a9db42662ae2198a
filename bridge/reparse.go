package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// Payload returns what an envelope was made from, for the endpoint that received it to parse again.
// It is not verified again: only authentic bodies reach a topic.
func (all Endpoints) Payload(e *schema.Event) (Payload, error) {
	endpoint := all.Of(e.Source)
	if endpoint == nil {
		return Payload{}, fmt.Errorf("its endpoint, %s, is not in the configuration", e.Source)
	}
	return Payload{
		Endpoint: endpoint, Body: slices.Concat(e.Data, e.DataBase64), Kept: provider.Kept(e.Headers), Received: e.RecordedTime, Arrival: arrivalOf(e),
	}, nil
}

// Reparse returns the envelope that its endpoint would now make of an event's data. It is still the same event.
func (all Endpoints) Reparse(old *schema.Event) (schema.Event, error) {
	payload, err := all.Payload(old)
	if err != nil {
		return schema.Event{}, err
	}
	if old.Fetched() { // It may have its environment from the events that came before it.
		payload.Endpoint = payload.Endpoint.In(old.Environment)
	}
	parsed, err := parseOne(payload)
	if err != nil {
		return schema.Event{}, errors.New("its provider's declaration no longer reads it as one event")
	}
	e := parsed.Event
	e.ID, e.IDExpires, e.Dedupe, e.Redacted = old.ID, old.IDExpires, old.Dedupe, old.Redacted
	if !old.Redacted {
		return e, nil
	}
	if lacks(&e, old) {
		return schema.Event{}, errors.New("it is redacted, and lacks a value that its provider's declaration now reads")
	}
	// These are in every copy, though its data may lack their sources.
	e.Scope, e.Environment, e.Refetch = cmp.Or(old.Scope, e.Scope), cmp.Or(old.Environment, e.Environment), cmp.Or(e.Refetch, old.Refetch)
	return e, nil
}

// lacks reports whether an event is without any attribute, of those that handlers act on, which an older copy has.
func lacks(e, old *schema.Event) bool {
	present := func(e *schema.Event) [8]bool {
		return [...]bool{
			e.Subject != "", e.PaymentID != "", e.Ordered(), e.Status != "" || e.Stateless,
			e.Result != "", e.Amount != "", e.TransactionAmount != "", e.Currency != "",
		}
	}
	now := present(e)
	for i, before := range present(old) {
		if before && !now[i] {
			return true
		}
	}
	return false
}
