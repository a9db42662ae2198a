// Package topics reads topics.yaml, and routes events to the topics that it
// declares. It does no I/O.
package topics

import (
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
)

// Topic is one declared topic.
type Topic struct {
	Name     string `mapstructure:"name"`
	Settings `mapstructure:",squash"`
	// Families are written provider.family, except for "quarantine". The bridge
	// publishes nothing to a topic that has none, such as a dead-letter topic.
	Families []string `mapstructure:"families"`
	// Endpoints, if set, narrows the families to the events of these endpoints.
	Endpoints []string `mapstructure:"endpoints"`
	// Types, if set, narrows the families to the events that match one of these patterns.
	Types []string `mapstructure:"types"`
	// Redact is nil where the topic holds whole payloads.
	Redact *Redact `mapstructure:"redact"`
}

// Set is the declared topics in the order of the file, and then the default
// topics of the providers that the file leaves out.
type Set []Topic

// Names lists the topics' names.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, topic := range s {
		names[i] = topic.Name
	}
	return names
}

// Named returns the topic with a name, or the zero Topic.
func (s Set) Named(name string) (topic Topic) {
	if i := slices.IndexFunc(s, func(t Topic) bool { return t.Name == name }); i >= 0 {
		topic = s[i]
	}
	return topic
}

// Routed returns the topics to which the bridge publishes: those with a family.
func (s Set) Routed() Set { return s.where(func(t Topic) bool { return len(t.Families) > 0 }) }

// Quarantine returns the name of the quarantine topic.
func (s Set) Quarantine() string { return s.carrying(provider.FamilyQuarantine)[0].Name }

// WithoutProviders returns the set without the topics of the given providers.
func (s Set) WithoutProviders(providers ...*provider.Provider) Set {
	return s.where(func(t Topic) bool { return !slices.ContainsFunc(providers, t.Carries) })
}

func (s Set) where(test func(Topic) bool) Set {
	return slices.DeleteFunc(slices.Clone(s), func(t Topic) bool { return !test(t) })
}

func (s Set) carrying(family string) Set {
	return s.where(func(t Topic) bool { return slices.Contains(t.Families, family) })
}

// Carries reports whether the topic lists any family of a provider.
func (t Topic) Carries(provider *provider.Provider) bool {
	return slices.ContainsFunc(t.Families, func(family string) bool { return strings.HasPrefix(family, provider.Name+".") })
}

func (t Topic) takesFrom(endpoint *bridge.Endpoint) bool {
	return t.Endpoints == nil || slices.Contains(t.Endpoints, endpoint.Name)
}
