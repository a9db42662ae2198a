package bridge

import (
	"errors"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// Arrival is how a payload came.
type Arrival int

const (
	// Delivered is a webhook.
	Delivered Arrival = iota
	// Listed is an event from the provider's list. It is what its webhook would have been, with the same id.
	Listed
	// Fetched is an object's state, in the shape of a webhook. The payload's Name gives its id.
	Fetched
)

func arrivalOf(e *schema.Event) Arrival {
	switch {
	case e.Fetched():
		return Fetched
	case e.Origin == schema.OriginAPI:
		return Listed
	}
	return Delivered
}

// asFetched turns the event of a webhook into that of a fetched state. It keeps that webhook's routes.
func (e *Event) asFetched() {
	e.Type, e.ID, e.IDExpires = schema.FetchedType(e.Provider, e.Family), deliveryID(e.Payload), time.Time{}
	e.Dedupe, e.Repeatable = schema.DedupeFirst, true
	if e.Stateless = e.Stateless || e.Status == ""; e.Ordered() {
		e.Time = e.Time.Add(time.Microsecond) // It settles the order of the webhooks that have the same time.
	}
}

// ParseAnswer returns the event in a body that the provider's API gave. Unlike a webhook's, a body
// that is not understood can be asked for again, so it is an error and is not quarantined.
func ParseAnswer(payload Payload) (Event, error) {
	if payload.Endpoint.Provider.Batch != nil {
		payload.Kept = payload.Kept.With(provider.KeptBatch, "item")
	}
	event, err := parseOne(payload)
	if err != nil || payload.Arrival != Fetched || event.redacted == nil {
		return event, err
	}
	// A topic's rules were written for webhooks, and an answer may have more. They get only the minimal preset to work on.
	if payload.Body, err = minimal(payload); err != nil {
		return Event{}, err
	}
	reduced, err := parseOne(payload)
	if err == nil && len(reduced.redacted) != len(event.redacted) {
		err = errors.New("its minimal copy goes to other topics")
	}
	event.redacted = reduced.redacted
	return event, err
}

func parseOne(payload Payload) (Event, error) {
	switch events := Parse(payload); {
	case len(events) != 1:
		return Event{}, errors.New("it is no event")
	case events[0].Type == schema.TypeQuarantined:
		return Event{}, errors.New(events[0].Reason)
	default:
		return events[0], nil
	}
}

func minimal(payload Payload) ([]byte, error) {
	doc, err := jsonpass.Parse(payload.Body)
	if err != nil {
		return nil, err
	}
	defer doc.Release()
	p := payload.Endpoint.Provider
	p.Read(doc.Root(), &provider.Draft{Event: schema.Event{Headers: string(payload.Kept)}}) // It marks values.
	return p.MinimalFilter().Append(nil, doc), nil
}
