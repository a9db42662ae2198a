package search

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/topics"
	"github.com/hookbus/hookbus/schema"
)

// Filter says which records a list shows. Without a Topic, it shows each
// delivery once, and neither the quarantine nor dead letters.
type Filter struct {
	// All but Topic are in lower case. Type is a pattern, or any part of a type.
	Endpoint, Type, Status string
	Action, Result         string
	Topic                  string
	// Provider, if known, is the endpoint's. Other providers' topics are then not read.
	Provider *provider.Provider
}

// covers reports whether a topic can hold a match. One with no family may have had some before.
func (f *Filter) covers(declared topics.Set, name string) bool {
	if f.Topic != "" {
		return name == f.Topic
	}
	topic := declared.Named(name)
	return topic.Name != "" && !slices.Equal(topic.Families, []string{provider.FamilyQuarantine}) &&
		(f.Provider == nil || len(topic.Families) == 0 || topic.Carries(f.Provider))
}

// matcher applies a filter, for one goroutine.
type matcher struct {
	Filter
	// words are in the attributes of every match, in lower case.
	words   [][]byte
	lowered []byte
}

func newMatcher(filter Filter) *matcher {
	f := &matcher{Filter: filter}
	for _, word := range append(strings.Split(f.Type, "*"), f.Endpoint, f.Status, f.Action, f.Result) {
		if word != "" && !strings.ContainsFunc(word, func(r rune) bool { return r > '~' || r == '"' || r == '\\' }) {
			f.words = append(f.words, []byte(word))
		}
	}
	return f
}

// mayMatch is much quicker than decoding a record.
func (f *matcher) mayMatch(record read.Record) bool {
	if len(f.words) == 0 {
		return true
	}
	f.lowered = append(f.lowered[:0], record.Head()...)
	for i, c := range f.lowered {
		if 'A' <= c && c <= 'Z' {
			f.lowered[i] += 'a' - 'A'
		}
	}
	return !slices.ContainsFunc(f.words, func(word []byte) bool { return !bytes.Contains(f.lowered, word) })
}

func (f *matcher) matches(d *history.Delivery) bool {
	e := &d.Event
	switch {
	case f.Endpoint != "" && !strings.EqualFold(path.Base(e.Source), f.Endpoint):
	case f.Type != "" && !strings.Contains(e.Type, f.Type) && !(schema.Types{f.Type}).Match(e.Type):
	case f.Status != "" && !slices.ContainsFunc([]string{e.Status, e.SubStatus, e.TransactionStatus}, func(s string) bool { return strings.EqualFold(s, f.Status) }):
	case f.Action != "" && string(e.Action) != f.Action, f.Result != "" && string(e.Result) != f.Result:
	default:
		return f.Topic != "" || d.Original() && e.ID != "" && e.Type != schema.TypeQuarantined
	}
	return false
}
