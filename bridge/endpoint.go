package bridge

import (
	"cmp"
	"path"
	"slices"

	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/api"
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
	// API is nil unless this process may ask the provider.
	API *api.Client
	// MaxBody is the most that a compressed body may inflate to.
	MaxBody int
	// Families has the topics that list each family. Routes chooses among them.
	Families map[string][]Route
}

// Source returns the source attribute of the endpoint's events.
func (e *Endpoint) Source() string { return "/" + e.Provider.Name + "/" + e.Name }

// In returns the endpoint as it is for a resource whose environment may be known.
func (e *Endpoint) In(environment schema.Environment) *Endpoint {
	in := *e
	in.Environment = cmp.Or(environment, e.Environment)
	return &in
}

// Of returns the endpoint whose events have a source, or nil.
func (all Endpoints) Of(source string) *Endpoint {
	if endpoint := all[path.Base(source)]; endpoint != nil && endpoint.Source() == source {
		return endpoint
	}
	return nil
}

// Topics lists those that get the endpoint's events, but for the quarantine.
func (e *Endpoint) Topics() (topics []string) {
	for family, routes := range e.Families {
		for _, route := range routes {
			if family != provider.FamilyQuarantine {
				topics = append(topics, route.Topic)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(topics)))
}
