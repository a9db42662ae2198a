// Package paylead is all that hookbus knows of Paylead's webhooks.
package paylead

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/signature"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/api"
)

// Provider describes Paylead.
var Provider = &provider.Provider{
	Name:           "paylead",
	Catalog:        catalog,
	Read:           read,
	AppendIdentity: appendIdentity,
	Signatures:     []signature.Scheme{signed},
	Retries:        (2 + 4 + 8 + 16 + 32) * time.Minute,
	Families:       families,
	Minimal:        jsonpass.Paths("event_type", "resource_id", "consumer_id", "user_id"),
	API:            &api.API{Connect: connect, Fetch: fetch, Hints: []string{"*"}, Resources: true},
	Sample:         sample,
	Scenarios:      scenarios,
}

// signed is adjustable, as Paylead does not say how its optional timestamp is signed.
var signed = signature.Scheme{
	Key:       signature.KeyFormat{Algorithm: signature.HMACSHA256, MinLength: 32},
	Signature: signature.Field{Header: signature.Header{"X-Paylead-Signature-256"}}, Hex: true, Lenient: true,
	Signed: signature.Layout("{body}"), Adjustable: true,
	Timestamp: signature.Field{Header: signature.Header{"X-Paylead-Timestamp"}},
	Tolerance: 2 * time.Hour, // It outlasts the retries, which may not be signed anew.
}

// read leaves Time unset, as Paylead's bodies have none.
func read(body jsonpass.Value, event *provider.Draft) string {
	name := strings.ToLower(strings.TrimSpace(body.Get("event_type").Text()))
	event.Subject, event.UniqueIn = provider.Attribute(body.Get("resource_id")), provider.ScopeProvider
	event.Set(&event.ConsumerID, body.Get("consumer_id"))
	event.Set(&event.CustomerID, body.Get("consumer_id"))
	event.Stage = stages[name] // It says no more than the type, so every copy has it.
	return name
}

// appendIdentity takes the event's name, its resource and its consumer. Where
// the program's id for the consumer is missing, Paylead's own stands in, so
// that two consumers' events are never taken for one.
func appendIdentity(dst []byte, name string, body jsonpass.Value, _ *provider.Draft) []byte {
	dst = append(append(dst, name...), '\n')
	dst = append(body.Get("resource_id").AppendCanonical(dst, nil), '\n')
	consumer := body.Get("consumer_id")
	dst = consumer.AppendCanonical(dst, nil)
	if consumer.Text() == "" {
		dst = body.Get("user_id").AppendCanonical(append(dst, '\n'), nil)
	}
	return dst
}

func sample(s provider.Sample) provider.Request {
	body := struct {
		EventType  string  `json:"event_type"`
		ResourceID *string `json:"resource_id"`
		ConsumerID *string `json:"consumer_id"`
		UserID     *string `json:"user_id"`
	}{EventType: strings.ToUpper(s.Name)}
	if s.Name != newOffer {
		body.ResourceID = &s.Resource
	}
	if strings.Contains(s.Name, "reward_") {
		body.ConsumerID, body.UserID = new("customer-5521"), new("f2c84a19-6b3e-4d70-95a8-0e7d1c5b3f62")
	}
	text, _ := json.Marshal(body) // Strings always marshal.
	return provider.Request{Body: text}
}
