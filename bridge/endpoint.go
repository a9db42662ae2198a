package bridge

import (
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// Endpoints is an immutable snapshot of the endpoints and their routes, by name.
// A reload replaces it whole; a delivery keeps the one that it began with.
type Endpoints map[string]*Endpoint

// Endpoint is a URL to which one provider delivers.
type Endpoint struct {
	// Name is permanent, as event ids depend on it.
	Name     string
	Provider *provider.Provider
	Auth     Authenticator
	// Accounts are the user's own, at a provider with a SharedKey.
	Accounts []string
	// Environment is that of the events whose payload names none. It may be empty.
	Environment schema.Environment
	// AutomaticCapture is set where every authorization is a sale, at a provider with SilentCapture.
	AutomaticCapture bool
	// MaxBody is the most that a compressed body may inflate to.
	MaxBody int
	// Families has the topics that list each family. Routes chooses among them.
	Families map[string][]Route
}

// Source returns the source attribute of the endpoint's events.
func (e *Endpoint) Source() string { return "/" + e.Provider.Name + "/" + e.Name }
