package provider

import (
	"net/http"
	"time"
)

// EventType is a row of a provider's catalog.
type EventType struct {
	// Name is the event's type without the provider: payment.purchase.
	Name string
	// Once marks an event that does not happen to a resource twice within a day of its
	// retries. A body with no time of its own can then still be told from a later event.
	Once bool
	// Status is the resource's usual status after the event, where bodies have one.
	Status  string
	Summary string
}

// EventType looks an event up in the catalog.
func (p *Provider) EventType(name string) (EventType, bool) {
	for i := range p.Catalog {
		if p.Catalog[i].Name == name {
			return p.Catalog[i], true
		}
	}
	return EventType{}, false
}

// Sample describes a request to make up.
type Sample struct {
	Name string
	// Step names one of a scenario's own requests, to use instead of the catalog's.
	Step string
	// Resource is the id of the resource.
	Resource string
	// Account replaces a declared sample's own.
	Account string
	// Status replaces the catalog's.
	Status string
	// Amount, in major units, and Currency replace the sample's own.
	Amount, Currency string
	// V1 asks for the provider's older shape of body, where it has one.
	V1 bool
	// Time is when the resource changed.
	Time time.Time
}

// MinScenario is the least number of events in a scenario.
const MinScenario = 4

// Request is what a provider sends, but for its credentials.
type Request struct {
	Header http.Header
	Body   []byte
}
