// Package consumertest tests a handler without Kafka. It builds events as the
// bridge would publish them, and plays them through the code that marks and
// skips them in production.
package consumertest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/schema"
)

// T is the part of *testing.T that this package uses.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Webhook describes an event to make up. Only Type is required.
type Webhook struct {
	// Type is an event's type, as in yuno.payment.purchase.
	Type string
	// Subject is the resource's id. All webhooks without one are about the same resource.
	Subject string
	// Status is by default the usual one after such an event.
	Status string
	// Amount is in major units, as in 24.90.
	Amount, Currency string
	// Time is when the resource changed, by default now.
	Time time.Time
	// V1 asks for Yuno's older shape of payment.
	V1 bool
}

const defaultSubject = "5f0c2a7e-3b1d-4c68-9a42-7d8e1f6b0c35"

// Event returns the envelope that the bridge makes of a realistic body.
func Event(t T, w Webhook) schema.Event {
	t.Helper()
	p, name := lookUp(t, w.Type)
	if _, known := p.EventType(name); !known {
		t.Fatalf("consumertest: there is no event %q; `hookbus send --list` has them all", w.Type)
	}
	if w.Amount != "" && schema.ParseAmount(w.Amount, 0, "") == "" {
		t.Fatalf("consumertest: write the amount %q in major units with a point, such as 24.90", w.Amount)
	}
	return envelope(t, p, provider.Sample{
		Name: name, Resource: w.Subject, Status: w.Status, Amount: w.Amount, Currency: w.Currency, V1: w.V1, Time: cmp.Or(w.Time, time.Now()),
	})
}

func envelope(t T, p *provider.Provider, sample provider.Sample) schema.Event {
	t.Helper()
	sample.Resource = cmp.Or(sample.Resource, defaultSubject)
	parsed := (&bridge.Endpoint{Name: "test", Provider: p}).Events(p.Sample(sample))[0].Event
	parsed.Dedupe = cmp.Or(parsed.Dedupe, schema.DedupeFirst)
	event, err := schema.Decode(parsed.AppendJSON(nil))
	if err != nil {
		t.Fatalf("consumertest: %v", err)
	}
	return event
}

// Lifecycle returns one resource's events in the order in which they happened, a
// minute apart. The names are those of `hookbus send`'s scenarios, with the
// provider first, such as stripe.payment, yuno.subscription and paylead.reward.
func Lifecycle(t T, name, subject string) []schema.Event {
	t.Helper()
	p, scenario := lookUp(t, name)
	samples, known := p.Scenarios[scenario]
	if !known {
		t.Fatalf("consumertest: %s has no lifecycle %q, only %q", p.Name, scenario, slices.Sorted(maps.Keys(p.Scenarios)))
	}
	events, now := make([]schema.Event, len(samples)), time.Now()
	for i, sample := range samples {
		sample.Resource, sample.Time = subject, now.Add(time.Duration(i-len(samples))*time.Minute)
		events[i] = envelope(t, p, sample)
	}
	return events
}

// lookUp splits a name that begins with a provider's.
func lookUp(t T, name string) (*provider.Provider, string) {
	t.Helper()
	first, rest, _ := strings.Cut(strings.ToLower(name), ".")
	p, err := registry.BuiltIn.Named(first)
	if err != nil {
		t.Fatalf("consumertest: %q: %v", name, err)
	}
	return p, rest
}
