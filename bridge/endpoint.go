package bridge

import (
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/schema"
)

// Endpoints is an immutable snapshot of the endpoints and their routes, by name.
// A reload replaces it whole; a delivery keeps the one that it began with.
type Endpoints map[string]*Endpoint

// Endpoint is a URL to which one provider delivers.
type Endpoint struct {
	// Name is permanent, as event ids depend on it.
	Name     string
	Provider *Provider
	Auth     Authenticator
	// Environment is that of the events whose payload names none. It may be empty.
	Environment schema.Environment
	// Families has the routes of each of the provider's families, and of
	// FamilyOther and FamilyQuarantine.
	Families map[string][]Route
}

// Source returns the source attribute of the endpoint's events.
func (e *Endpoint) Source() string { return "/" + e.Provider.Name + "/" + e.Name }

// Route is a topic that gets a copy of an event.
type Route struct {
	Topic string
	// Redact is nil where the copy is whole.
	Redact *jsonpass.Filter
}
