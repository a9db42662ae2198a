package topics

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/provider"

	"github.com/hookbus/hookbus/bridge/provider/registry"
)

// Existing is a deployment's topics, as a command that reads them finds them in a cluster.
// It does not depend on which endpoints the command's configuration has.
type Existing struct {
	declared  Set
	providers registry.List
	prefix    string
	// cluster has all the topics that the user may see.
	cluster []string
}

// In returns the deployment's topics among a cluster's.
func (s Set) In(cluster []string, providers registry.List, prefix string) Existing {
	return Existing{s, providers, prefix, cluster}
}

var defaultName = regexp.MustCompile(`^webhooks\.([a-z][a-z0-9-]*)\.([a-z][a-z0-9-]*)$`)

// DefaultName returns the name, without a prefix, of the topic that a family has unless a file says otherwise.
func DefaultName(providerName, family string) string {
	return "webhooks." + providerName + "." + strings.ReplaceAll(family, "_", "-")
}

// Routed reports whether the bridge publishes to a topic: it is declared with a family, or has a default name.
func (e Existing) Routed(topic string) bool {
	if declared := e.declared.Named(topic); declared.Name != "" {
		return len(declared.Families) > 0
	}
	name, prefixed := strings.CutPrefix(topic, e.prefix)
	parts := defaultName.FindStringSubmatch(name)
	if !prefixed || parts == nil {
		return false
	}
	if p, err := e.providers.Named(parts[1]); err == nil {
		return hasFamily(p, parts[2])
	}
	// The command lacks the provider's declaration, but every provider has a topic for its other events.
	return slices.Contains(e.cluster, e.prefix+DefaultName(parts[1], provider.FamilyOther))
}

func hasFamily(p *provider.Provider, family string) bool {
	return slices.Contains(p.FamilyNames(), strings.ReplaceAll(family, "-", "_"))
}

// Reserved reports whether hookbus publishes to a topic: the bridge does, or sync.
func (e Existing) Reserved(topic string) bool {
	return e.Routed(topic) || e.declared.Named(topic).Compacted
}

// Choose resolves --topic flags, which may leave out a name's beginning: yuno.payment
// for webhooks.yuno.payment. Without any, it is all those to which the bridge publishes.
func (e Existing) Choose(given []string) (chosen []string, err error) {
	if len(given) == 0 {
		if chosen = slices.DeleteFunc(slices.Clone(e.cluster), func(topic string) bool { return !e.Routed(topic) }); len(chosen) == 0 {
			return nil, errors.New("the cluster has none of hookbus's topics; give the deployment's --config or HOOKBUS_KAFKA_TOPIC_PREFIX, or name a --topic")
		}
	}
	for _, name := range given {
		topic, err := e.resolve(name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, topic)
	}
	return slices.Compact(slices.Sorted(slices.Values(chosen))), nil
}

// resolve prefers the deployment's topics that exist, then those that are yet to be created.
func (e Existing) resolve(name string) (string, error) {
	own := slices.DeleteFunc(slices.Clone(e.cluster), func(topic string) bool { return !e.Routed(topic) && e.declared.Named(topic).Name == "" })
	for _, candidates := range [][]string{own, e.declared.Names()} {
		matches := slices.DeleteFunc(candidates, func(topic string) bool {
			return !strings.HasSuffix("."+strings.ToLower(topic), "."+strings.ToLower(name))
		})
		switch matches = slices.Compact(slices.Sorted(slices.Values(matches))); {
		case slices.Contains(matches, name):
			return name, nil
		case len(matches) == 1:
			return matches[0], nil
		case len(matches) > 1:
			return "", fmt.Errorf("--topic: %q could be %s", name, strings.Join(matches, " or "))
		}
	}
	providerName, family, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(name), "webhooks."), ".")
	if p, err := e.providers.Named(providerName); err == nil && !slices.Contains(e.cluster, name) && hasFamily(p, family) {
		return e.prefix + DefaultName(p.Name, family), nil
	}
	return name, nil // It may be a topic of the user's own.
}
