package bridge

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/hookbus/hookbus/bridge/internal/buffers"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// maxName is the length of the longest event name, in bytes.
const maxName = 128

// noTypeError keeps the account, by which an endpoint may have to tell whose the body is.
type noTypeError struct{ account string }

func (noTypeError) Error() string { return "the body has no recognisable event type" }

// Event is an envelope that is ready to be published. It refers to the body of
// the payload that it came from.
type Event struct {
	// Event has Dedupe at first, for Redis to settle, or at ambiguous.
	schema.Event
	// Payload gives this event when it is parsed.
	Payload Payload
	// Routes is where the event goes.
	Routes []Route
	// Reached has those of several topics that have their copy, so that trying
	// again for the others does not repeat it. Ingest keeps it current.
	Reached []string
	// Repeatable is set where the same id can arrive again, and so is worth remembering.
	Repeatable bool
	// BadTime is what the payload has in the place of its time, if that counts as none.
	BadTime string

	// redacted has the copy for each route with a filter. It is nil where none has one.
	redacted []*schema.Event
}

// Parse returns a payload's events, of which a batch has any number and a handshake
// none. It does no I/O and cannot fail: a body that it does not understand becomes
// a quarantine event.
func Parse(payload Payload) []Event {
	events, _ := parse(payload)
	return events
}

// Events returns what the endpoint would make of a request that arrived now and was authentic.
func (e *Endpoint) Events(request provider.Request) []Event {
	return Parse(Payload{Endpoint: e, Body: request.Body, Kept: e.Provider.Keep(request.Header), Received: time.Now()})
}

// parse also returns the text that the provider expects in a 200, if any.
func parse(payload Payload) (events []Event, reply string) {
	p := payload.Endpoint.Provider
	if Compressed(payload.Body) {
		plain, err := inflate(payload.Body, payload.Endpoint.MaxBody)
		if err != nil {
			return quarantine(nil, payload, err), p.Reply
		}
		payload.Body = plain
	}
	if p.Batch != nil && payload.Kept.Get(provider.KeptBatch) == "" {
		return parseBatch(payload), p.Reply
	}
	doc, err := jsonpass.Parse(payload.Body)
	if err != nil {
		return quarantine(nil, payload, err), p.Reply
	}
	defer doc.Release()
	if events, err = recognise(nil, payload, doc); err != nil {
		return quarantine(nil, payload, err), p.Reply
	}
	if echo := p.Handshake.Answer(&events[0].Event, doc.Root()); echo != "" {
		return nil, echo
	}
	return events, p.Reply
}

// recognise appends a document's event, or says why it has none. An Event is large, so
// these functions build it in its place, which also keeps each connection's stack small.
func recognise(events []Event, payload Payload, doc *jsonpass.Document) ([]Event, error) {
	if !doc.Root().IsObject() {
		return events, jsonpass.ErrNotObject
	}
	p, body, draft := payload.Endpoint.Provider, doc.Root(), provider.NewDraft()
	defer draft.Release()
	draft.Headers = string(payload.Kept)
	name := p.Read(body, draft)
	if !strings.ContainsFunc(name, unicode.IsLetter) || len(name) > maxName || !provider.Fit(name) {
		return events, noTypeError{draft.Account}
	}
	draft.Type, draft.Family, draft.Data = p.Name+"."+name, p.FamilyOf(name), doc.Bytes()
	if draft.ID != "" || !draft.Time.IsZero() {
		draft.ID = identify(payload.Endpoint, name, body, draft)
	} else if eventType, _ := p.EventType(name); (draft.Once || eventType.Once) && draft.Subject != "" {
		draft.ID = identify(payload.Endpoint, name, body, draft)
		draft.IDExpires = payload.Received.Add(p.RetryWindow())
	}
	if payload.Endpoint.AutomaticCapture {
		asSale(&draft.Event)
	}
	events = finish(events, draft, payload)
	event := &events[len(events)-1]
	if payload.Arrival == Fetched {
		event.asFetched()
		draft.Event = event.Event
	}
	for i, route := range event.Routes {
		if route.Redact == nil {
			continue
		}
		if event.redacted == nil {
			event.redacted = make([]*schema.Event, len(event.Routes))
		}
		event.redacted[i] = draft.Redact(route.Redact, doc)
	}
	return events, nil
}

// asSale reads an event of a payment that is captured automatically. The authorization is its one capture, which
// fails if it is cancelled in time. A request that was refused, and so is stateless, leaves it as it was.
func asSale(e *schema.Event) {
	switch {
	case e.Stateless:
	case e.Action == schema.ActionAuthorization, e.Action == schema.ActionCapture:
		e.Action, e.TransactionID = schema.ActionCapture, e.PaymentID
	case e.Action == schema.ActionCancellation && e.Result == schema.ResultSucceeded && e.TransactionID != e.PaymentID:
		e.Action, e.Result, e.TransactionID = schema.ActionCapture, schema.ResultFailed, e.PaymentID
	}
}

func quarantine(events []Event, payload Payload, reason error) []Event {
	draft := &provider.Draft{Event: schema.Event{Type: schema.TypeQuarantined, Family: provider.FamilyQuarantine, Reason: reason.Error(), DataBase64: payload.Body}}
	noType, _ := errors.AsType[noTypeError](reason)
	draft.Headers, draft.Account = string(payload.Kept), noType.account
	return finish(events, draft, payload)
}

// finish fills in the attributes that do not come from the body, and appends the event.
func finish(events []Event, d *provider.Draft, payload Payload) []Event {
	endpoint := payload.Endpoint
	d.Source, d.Provider, d.RecordedTime = endpoint.Source(), endpoint.Provider.Name, payload.Received
	d.TimeSource, d.Dedupe = schema.TimeFromPayload, schema.DedupeFirst
	d.Environment = cmp.Or(d.Environment, endpoint.Environment)
	if payload.Arrival != Delivered {
		d.Origin = schema.OriginAPI
	}
	if d.Subject != "" || d.PaymentID != "" {
		d.Scope = d.UniqueIn.Of(&d.Event)
	}
	var badTime string
	if d.Time.IsZero() || !d.Ordered() {
		d.Time, d.TimeSource, badTime = payload.Received, schema.TimeFromReceipt, d.TimeText
	}
	repeatable := d.ID != "" || payload.Name != ""
	if d.ID == "" {
		d.ID, d.Dedupe = deliveryID(payload), schema.DedupeAmbiguous
	}
	routes := endpoint.Routes(d.Family, d.Type)
	return append(events, Event{Event: d.Event, Payload: payload, Routes: routes, Repeatable: repeatable, BadTime: badTime})
}

func identify(endpoint *Endpoint, name string, body jsonpass.Value, event *provider.Draft) string {
	identity := buffers.Get(len(body.Raw()) + provider.MaxAttribute)
	defer identity.Release()
	identity.B = append(append(identity.B, endpoint.Name...), '\n')
	identity.B = endpoint.Provider.AppendIdentity(identity.B, name, body, event)
	return hashID(identity.B)
}

// deliveryID is the id of an event that has no identity.
func deliveryID(payload Payload) string {
	if payload.Name != "" {
		return hashID([]byte("\n" + payload.Name)) // No endpoint has an empty name, so no identity begins like this.
	}
	var id [16]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}

func hashID(identity []byte) string {
	sum := sha256.Sum256(identity)
	return hex.EncodeToString(sum[:16])
}
