package topics

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// file is a topics.yaml, and what it is read against.
type file struct {
	Defaults Settings  `mapstructure:"defaults"`
	Topics   Set       `mapstructure:"topics"`
	Payments *Payments `mapstructure:"payments"`

	payments  Topic
	prefix    string
	providers []*provider.Provider
	endpoints []*bridge.Endpoint
}

// Declared is what a topics.yaml declares.
type Declared struct {
	Topics Set
	// Payments is not among them, as the bridge has nothing to do with it. NamesPayments is set if the file has the key.
	Payments      Topic
	NamesPayments bool
}

// Parse reads a topics.yaml, and puts prefix before each topic's name. The file
// may name the families of any of the providers. An endpoint's provider of which
// it names none gets the topics webhooks.<provider>.<family>.
//
// The error joins all the mistakes, each with its key.
func Parse(data []byte, prefix string, providers []*provider.Provider, endpoints ...*bridge.Endpoint) (Declared, error) {
	settings, err := yamlfile.Read(data)
	if settings == nil {
		return Declared{}, err
	}
	f := &file{prefix: prefix, providers: providers, endpoints: endpoints}
	err = mistake.Then(err, yamlfile.Decode(settings, f, yamlfile.Trim))
	if err = mistake.Then(err, f.prepare()); err != nil {
		return Declared{}, err
	}
	err = f.addDefaultTopics()
	return Declared{f.Topics, f.payments, f.Payments != nil}, err
}

func (f *file) prepare() error {
	mistakes := []error{mistake.At("defaults", f.Defaults.check(Settings{Replication: 100})), mistake.At("payments", f.preparePayments())}
	for i := range f.Topics {
		topic := &f.Topics[i]
		mistakes = append(mistakes, mistake.At(mistake.Index("topics", i), errors.Join(
			f.prepareName(topic, f.Topics[:i]), topic.check(f.Defaults), f.prepareFamilies(topic),
		)))
		topic.Settings = topic.or(f.Defaults)
	}
	if len(f.Topics.carrying(provider.FamilyQuarantine)) != 1 {
		mistakes = append(mistakes, mistake.New("topics", "exactly one topic must have families: [quarantine]"))
	}
	return errors.Join(mistakes...)
}

var legalName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,248}$`)

const legalNames = "use letters, digits, dots, hyphens and underscores"

// CheckPrefix refuses a prefix with which no topic's name can begin.
func CheckPrefix(prefix string) error {
	if prefix != "" && !legalName.MatchString(prefix) {
		return fmt.Errorf("a topic's name cannot begin with %q; %s", prefix, legalNames)
	}
	return nil
}

func (f *file) prepareName(topic *Topic, earlier Set) error {
	if topic.Name == "" || !legalName.MatchString(f.prefix+topic.Name) {
		return mistake.New("name", "%q is not a topic name; %s", f.prefix+topic.Name, legalNames)
	}
	topic.Name = f.prefix + topic.Name
	for _, other := range earlier {
		if other.Name == topic.Name {
			return mistake.New("name", "%s is declared twice; list its families in one entry", topic.Name)
		}
		if strings.ReplaceAll(other.Name, ".", "_") == strings.ReplaceAll(topic.Name, ".", "_") {
			return mistake.New("name", "Kafka cannot have both %s and %s, which differ only in dots and underscores", other.Name, topic.Name)
		}
	}
	return nil
}

// prepareFamilies goes on to the keys that narrow the families only once those are right.
func (f *file) prepareFamilies(topic *Topic) error {
	known := []string{provider.FamilyQuarantine}
	for _, provider := range f.providers {
		for _, family := range provider.FamilyNames() {
			known = append(known, provider.Name+"."+family)
		}
	}
	spelling := func(family string) string { return strings.ReplaceAll(strings.ToLower(family), "-", "_") }
	var mistakes []error
	for i, family := range topic.Families {
		if at := slices.IndexFunc(known, func(name string) bool { return spelling(name) == spelling(family) }); at >= 0 {
			topic.Families[i] = known[at]
		} else {
			mistakes = append(mistakes, mistake.At(mistake.Index("families", i), yamlfile.Unknown("family", family, known)))
		}
	}
	narrowed, quarantine := topic.Endpoints != nil || topic.Types != nil, slices.Contains(topic.Families, provider.FamilyQuarantine)
	switch {
	case mistakes != nil:
		return errors.Join(mistakes...)
	case len(topic.Families) == 0 && (narrowed || topic.Redact != nil):
		return mistake.New("families", "list at least one, such as yuno.payment; endpoints, types and redact apply only to a topic's families")
	case quarantine && narrowed:
		return mistake.New("families", "the quarantine takes from every endpoint; give it a topic without endpoints and types")
	case quarantine && topic.Redact != nil:
		return mistake.New("redact", "the quarantine cannot be redacted, as its bodies are not understood; restrict who may read it")
	}
	_, err := topic.Redact.filter(new(provider.Provider))
	err = mistake.Then(err, topic.checkPaths(f.providers))
	return errors.Join(f.prepareEndpoints(topic), prepareTypes(topic), err)
}

func (f *file) prepareEndpoints(topic *Topic) error {
	if topic.Endpoints != nil && len(topic.Endpoints) == 0 {
		return mistake.New("endpoints", "list at least one, or remove the key")
	}
	var known []string
	for _, endpoint := range f.endpoints {
		known = append(known, endpoint.Name)
	}
	var mistakes []error
	for i, name := range topic.Endpoints {
		topic.Endpoints[i] = strings.ToLower(name)
		switch at := slices.Index(known, topic.Endpoints[i]); {
		case known == nil: // The commands that only read topics need no endpoint.
		case at < 0:
			mistakes = append(mistakes, mistake.At(mistake.Index("endpoints", i), yamlfile.Unknown("endpoint", name, known)))
		case !topic.Carries(f.endpoints[at].Provider):
			mistakes = append(mistakes, mistake.New(mistake.Index("endpoints", i), "%s receives from %s, and the topic has no family of that provider", name, f.endpoints[at].Provider.Name))
		}
	}
	return errors.Join(mistakes...)
}

func prepareTypes(topic *Topic) error {
	if topic.Types != nil && len(topic.Types) == 0 {
		return mistake.New("types", "list at least one, or remove the key")
	}
	var mistakes []error
	for i, pattern := range topic.Types {
		topic.Types[i] = strings.ToLower(pattern)
		mistakes = append(mistakes, mistake.At(mistake.Index("types", i), schema.Types{pattern}.Check()))
	}
	return errors.Join(mistakes...)
}

// addDefaultTopics leaves alone a provider that the file names even once: its
// author may have chosen to have no topic with whole payloads.
func (f *file) addDefaultTopics() error {
	for _, provider := range f.providers {
		inUse := slices.ContainsFunc(f.endpoints, func(e *bridge.Endpoint) bool { return e.Provider.Name == provider.Name })
		if !inUse || slices.ContainsFunc(f.Topics, func(t Topic) bool { return t.Carries(provider) }) {
			continue
		}
		for _, family := range provider.FamilyNames() {
			topic := Topic{Name: DefaultName(provider.Name, family), Families: []string{provider.Name + "." + family}}
			topic.Settings = topic.or(f.Defaults)
			if f.prepareName(&topic, f.Topics) != nil {
				return mistake.New("topics", "the default topic of %s cannot be named %s; list the families of %s yourself", topic.Families[0], topic.Name, provider.Name)
			}
			f.Topics = append(f.Topics, topic)
		}
	}
	return nil
}
