package topics

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
	"github.com/hookbus/hookbus/bridge/provider"
)

// paths is paths into payloads.
type paths []jsonpass.Path

// knownPaths returns the paths of the payloads that a topic may get, in today's shape or the older one.
func (t Topic) knownPaths(providers []*provider.Provider, older bool) (known paths) {
	for _, p := range providers {
		if t.Carries(p) {
			known = append(known, p.Paths(t.eventTypes(p), older)...)
		}
	}
	return known
}

// has reports whether a rule would select any of the paths.
func (p paths) has(rule string) bool {
	path, err := jsonpass.ParsePath(rule)
	return err == nil && slices.ContainsFunc(p, path.Covers)
}

// covered reports whether a path is at or below any of some rules.
func covered(path string, rules []string) bool {
	return slices.ContainsFunc(rules, paths(jsonpass.Paths(path)).has)
}

// nearest prefers a path that has the rule's names with more in front of
// them, as the fewest edits would lead from "email" to "id".
func (p paths) nearest(rule string) string {
	var all []string
	for _, path := range p {
		all = append(all, strings.ToLower(path.String()))
	}
	slices.Sort(all)
	all = slices.Compact(all)
	rule = "." + strings.ToLower(rule)
	alike := slices.DeleteFunc(slices.Clone(all), func(path string) bool { return !strings.HasSuffix(path, rule) })
	if len(alike) > 0 {
		all = alike
	}
	nearest, _ := yamlfile.Nearest(rule[1:], all)
	return nearest
}

// checkPaths refuses a path that selects nothing in any known payload. Under drop
// it would publish what it was meant to remove, and mark the record as redacted.
func (t Topic) checkPaths(providers []*provider.Provider) error {
	if t.Redact == nil || len(t.Redact.Keep)+len(t.Redact.Drop) == 0 {
		return nil
	}
	known, older := t.knownPaths(providers, false), t.knownPaths(providers, true)
	var mistakes []error
	check := func(key string, rules []string) {
		for i, rule := range rules {
			if known.has(rule) || older.has(rule) || covered(rule, t.Redact.AllowUnknown) {
				continue
			}
			problem := fmt.Sprintf("no known payload of the topic's families has %q", rule)
			if len(known) > 0 {
				problem += "; the nearest path is " + known.nearest(rule)
			}
			mistakes = append(mistakes, mistake.New(mistake.Index("redact."+key, i), "%s. If yours have it, also list it under redact.allow_unknown", problem))
		}
	}
	check("keep", t.Redact.Keep)
	check("drop", t.Redact.Drop)
	return errors.Join(mistakes...)
}

// staleDrops lists the paths that a topic drops from the older shape of a
// payload, but leaves in today's.
func (t Topic) staleDrops(providers []*provider.Provider) (warnings []string) {
	if t.Redact == nil || len(t.Redact.Drop) == 0 {
		return nil
	}
	known, older := t.knownPaths(providers, false), t.knownPaths(providers, true)
	for _, rule := range t.Redact.Drop {
		if known.has(rule) || !older.has(rule) {
			continue
		}
		if current := known.nearest(rule); !covered(current, t.Redact.Drop) {
			warnings = append(warnings, fmt.Sprintf("topics: %s drops %s, which only V1 payloads have; drop %s too", t.Name, rule, current))
		}
	}
	return warnings
}
