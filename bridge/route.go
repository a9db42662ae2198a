package bridge

import (
	"slices"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// Route is a topic that gets a copy of an event.
type Route struct {
	Topic string
	Types schema.Types
	// Redact is nil where the copy is whole.
	Redact *jsonpass.Filter
}

// Routes returns where an event goes. One that no topic of its own family takes
// goes with provider.FamilyOther.
func (e *Endpoint) Routes(family, eventType string) []Route {
	if routes := taking(e.Families[family], eventType); len(routes) > 0 {
		return routes
	}
	return taking(e.Families[provider.FamilyOther], eventType)
}

func taking(routes []Route, eventType string) []Route {
	refuses := func(route Route) bool { return !route.Types.Match(eventType) }
	if !slices.ContainsFunc(routes, refuses) {
		return routes
	}
	return slices.DeleteFunc(slices.Clone(routes), refuses)
}

// Copy returns the envelope that goes to one of the event's routes, given by its index.
func (e *Event) Copy(route int) *schema.Event {
	if e.Routes[route].Redact == nil {
		return &e.Event
	}
	redacted := e.redacted[route]
	redacted.ID, redacted.Dedupe = e.ID, e.Dedupe
	return redacted
}
