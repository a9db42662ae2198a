package topics

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// Routes returns the topics that list each family of an endpoint, for its
// Families field. It fails unless every event will have a topic.
func (s Set) Routes(endpoint *bridge.Endpoint) (map[string][]bridge.Route, error) {
	p := endpoint.Provider
	routes := map[string][]bridge.Route{provider.FamilyQuarantine: {{Topic: s.Quarantine()}}}
	for _, family := range p.FamilyNames() {
		for _, topic := range s.carrying(p.Name + "." + family) {
			if !topic.takesFrom(endpoint) {
				continue
			}
			filter, err := topic.Redact.filter(p)
			if err != nil {
				return nil, err
			}
			routes[family] = append(routes[family], bridge.Route{Topic: topic.Name, Types: topic.Types, Redact: filter})
		}
		// The order is part of the dedupe key, which must outlive a tidying of the file.
		slices.SortFunc(routes[family], func(a, b bridge.Route) int { return strings.Compare(a.Topic, b.Topic) })
	}
	if !slices.ContainsFunc(routes[provider.FamilyOther], func(route bridge.Route) bool { return route.Types == nil }) {
		return nil, mistake.New("topics", "new events of %s would have nowhere to go; add %[1]s.other to the families of a topic that has no types and takes from the endpoint %s",
			p.Name, endpoint.Name)
	}
	return routes, nil
}

// Warnings lists what is probably a mistake. A type that matches no documented
// event is only that, as providers send more than they document.
func (s Set) Warnings(providers []*provider.Provider) (warnings []string) {
	for _, topic := range s {
		warnings = append(warnings, topic.staleDrops(providers)...)
		for _, pattern := range topic.Types {
			if !slices.ContainsFunc(providers, func(p *provider.Provider) bool { return topic.documents(p, pattern) }) {
				warnings = append(warnings, fmt.Sprintf("topics: no documented event in the families of %s has the type %q; check its spelling", topic.Name, pattern))
			}
		}
	}
	return warnings
}

func (t Topic) documents(p *provider.Provider, pattern string) bool {
	return slices.ContainsFunc(t.eventTypes(p), func(eventType provider.EventType) bool {
		return schema.Types{pattern}.Match(p.Name + "." + eventType.Name)
	})
}

// eventTypes returns the events of a provider's catalog that could reach the topic by their family.
func (t Topic) eventTypes(p *provider.Provider) []provider.EventType {
	return slices.DeleteFunc(slices.Clone(p.Catalog), func(eventType provider.EventType) bool {
		return !slices.Contains(t.Families, p.Name+"."+p.FamilyOf(eventType.Name)) && !slices.Contains(t.Families, p.Name+"."+provider.FamilyOther)
	})
}
