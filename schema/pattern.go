package schema

import (
	"fmt"
	"slices"
	"strings"
)

// Types is patterns that choose events by their types. A pattern is a type or its first dotted
// parts, with or without the provider, in any letter case. A * stands for any text.
type Types []string

// Match reports whether a type matches one of the patterns. With no pattern, every type does.
func (t Types) Match(eventType string) bool {
	_, name, _ := strings.Cut(eventType, ".")
	return len(t) == 0 || slices.ContainsFunc(t, func(pattern string) bool {
		pattern = strings.ToLower(pattern)
		return matchesOrBegins(pattern, eventType) || matchesOrBegins(pattern, name)
	})
}

func matchesOrBegins(pattern, name string) bool {
	rest, begins := strings.CutPrefix(name, pattern)
	return begins && strings.HasPrefix(rest, ".") || MatchName(pattern, name)
}

// Check refuses a pattern that is empty, or that is written for a richer kind of matching.
func (t Types) Check() error {
	for _, pattern := range t {
		if pattern == "" || strings.ContainsAny(pattern, `?[]\`) {
			return fmt.Errorf("write %q as an event type, in which * stands for any text: yuno.payment.*chargeback", pattern)
		}
	}
	return nil
}

// MatchName reports whether the whole of a name matches a pattern in which * stands for any text.
func MatchName(pattern, name string) bool {
	first, pattern, starred := strings.Cut(pattern, "*")
	name, begins := strings.CutPrefix(name, first)
	if !begins || !starred {
		return begins && name == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(name, part)
		}
		_, after, found := strings.Cut(name, part)
		if !found {
			return false
		}
		pattern, name = rest, after
	}
}
