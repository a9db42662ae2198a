// Package topics reads topics.yaml, and routes event families to the topics
// that it declares. It does no I/O.
package topics

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
)

// Settings is what Kafka is asked for. A zero field takes the default.
type Settings struct {
	Partitions  int           `mapstructure:"partitions"`
	Replication int           `mapstructure:"replication"`
	MinInSync   int           `mapstructure:"min_insync"`
	Retention   time.Duration `mapstructure:"retention"`
}

// Topic is one declared topic.
type Topic struct {
	Name     string `mapstructure:"name"`
	Settings `mapstructure:",squash"`
	// Families are written provider.family, except for "quarantine".
	Families []string `mapstructure:"families"`
	// Redact is nil where the topic holds whole payloads.
	Redact *Redact `mapstructure:"redact"`
}

// Set is the declared topics, in the order of the file.
type Set []Topic

var legalName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,248}$`)

// Parse reads a topics.yaml, and puts prefix before each topic's name.
func Parse(data []byte, prefix string, providers []*bridge.Provider) (Set, error) {
	settings, err := yamlfile.Read(data)
	if err != nil {
		return nil, err
	}
	var file struct {
		Defaults Settings `mapstructure:"defaults"`
		Topics   Set      `mapstructure:"topics"`
	}
	if err := yamlfile.Decode(settings, &file); err != nil {
		return nil, err
	}
	families := []string{bridge.FamilyQuarantine}
	for _, provider := range providers {
		for _, family := range provider.Families() {
			families = append(families, provider.Name+"."+family)
		}
	}
	set := file.Topics
	for i := range set {
		topic := &set[i]
		topic.Settings = topic.or(file.Defaults)
		if err := topic.prepare(prefix, families); err != nil {
			return nil, fmt.Errorf("topics[%d].%w", i, err)
		}
		if slices.Contains(set[:i].Names(), topic.Name) {
			return nil, fmt.Errorf("topics[%d].name: %s is declared twice; list its families in one entry", i, topic.Name)
		}
	}
	if len(set.carrying(bridge.FamilyQuarantine)) != 1 {
		return nil, errors.New("topics: exactly one topic must have families: [quarantine]")
	}
	return set, nil
}

func (s Settings) or(defaults Settings) Settings {
	s.Partitions = cmp.Or(s.Partitions, defaults.Partitions, 6)
	s.Replication = cmp.Or(s.Replication, defaults.Replication, 3)
	s.MinInSync = cmp.Or(s.MinInSync, min(cmp.Or(defaults.MinInSync, 2), s.Replication))
	s.Retention = cmp.Or(s.Retention, defaults.Retention, 30*24*time.Hour)
	return s
}

func (t *Topic) prepare(prefix string, families []string) error {
	if t.Name == "" || !legalName.MatchString(prefix+t.Name) {
		return fmt.Errorf("name: %q is not a topic name; use letters, digits, dots, hyphens and underscores", prefix+t.Name)
	}
	t.Name = prefix + t.Name
	for i, family := range t.Families {
		t.Families[i] = strings.ReplaceAll(strings.ToLower(family), "-", "_")
		if !slices.Contains(families, t.Families[i]) {
			return fmt.Errorf("families[%d]: unknown family %q; use one of %s", i, family, strings.Join(families, ", "))
		}
	}
	quarantine := slices.Contains(t.Families, bridge.FamilyQuarantine)
	switch {
	case len(t.Families) == 0:
		return errors.New("families: list at least one, such as yuno.payment")
	case t.Partitions < 1 || t.Partitions > 10_000:
		return errors.New("partitions: must be from 1 to 10000")
	case t.Replication < 1 || t.Replication > 100:
		return errors.New("replication: must be from 1 to 100")
	case t.MinInSync < 1 || t.MinInSync > t.Replication:
		return fmt.Errorf("min_insync: must be from 1 to the replication, %d", t.Replication)
	case t.Redact == nil:
		return nil
	case quarantine:
		return errors.New("redact: the quarantine cannot be redacted, as its bodies are not understood; restrict who may read it")
	}
	_, err := t.Redact.filter(nil)
	return err
}

// Names lists the topics' names.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, topic := range s {
		names[i] = topic.Name
	}
	return names
}

// Quarantine returns the name of the quarantine topic.
func (s Set) Quarantine() string { return s.carrying(bridge.FamilyQuarantine)[0].Name }

func (s Set) carrying(family string) Set {
	return slices.DeleteFunc(slices.Clone(s), func(t Topic) bool { return !slices.Contains(t.Families, family) })
}

// Routes returns where each of a provider's families goes, sorted by topic. A
// family that no topic lists goes with the provider's "other".
func (s Set) Routes(provider *bridge.Provider) (map[string][]bridge.Route, error) {
	other := s.carrying(provider.Name + "." + bridge.FamilyOther)
	if len(other) == 0 {
		return nil, fmt.Errorf("topics: new events of %s would have nowhere to go; add %[1]s.other to a topic's families", provider.Name)
	}
	routes := map[string][]bridge.Route{bridge.FamilyQuarantine: {{Topic: s.Quarantine()}}}
	for _, family := range provider.Families() {
		targets := s.carrying(provider.Name + "." + family)
		if len(targets) == 0 {
			targets = other
		}
		for _, topic := range targets {
			filter, err := topic.Redact.filter(provider.Minimal)
			if err != nil {
				return nil, err
			}
			routes[family] = append(routes[family], bridge.Route{Topic: topic.Name, Redact: filter})
		}
		// The order is part of the dedupe key, which must outlive a tidying of the file.
		slices.SortFunc(routes[family], func(a, b bridge.Route) int { return strings.Compare(a.Topic, b.Topic) })
	}
	return routes, nil
}
