package bridge

import (
	"path"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/schema"
)

// Route is a topic that gets a copy of an event.
type Route struct {
	Topic string
	// Types has patterns for MatchType. It is nil where the topic takes every type.
	Types []string
	// Redact is nil where the copy is whole.
	Redact *jsonpass.Filter
}

// Takes reports whether the route is for events of a type.
func (r Route) Takes(eventType string) bool {
	return r.Types == nil || slices.ContainsFunc(r.Types, func(pattern string) bool { return MatchType(pattern, eventType) })
}

// MatchType reports whether an event type matches a pattern: a type or its first
// dotted parts, with or without the provider, in any letter case. A * stands for
// any text. A pattern that path.Match finds malformed matches nothing.
func MatchType(pattern, eventType string) bool {
	// Types may have slashes, at which path.Match would end a *.
	pattern, eventType = strings.ReplaceAll(strings.ToLower(pattern), "/", "\n"), strings.ReplaceAll(eventType, "/", "\n")
	_, name, _ := strings.Cut(eventType, ".")
	return slices.ContainsFunc([]string{eventType, name}, func(text string) bool {
		matched, _ := path.Match(pattern, text)
		return matched || strings.HasPrefix(text, pattern+".")
	})
}

// Routes returns where an event goes. One that no topic of its own family takes
// goes with FamilyOther.
func (e *Endpoint) Routes(family, eventType string) []Route {
	if routes := taking(e.Families[family], eventType); len(routes) > 0 {
		return routes
	}
	return taking(e.Families[FamilyOther], eventType)
}

func taking(routes []Route, eventType string) []Route {
	refuses := func(route Route) bool { return !route.Takes(eventType) }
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
