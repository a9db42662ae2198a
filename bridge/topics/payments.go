package topics

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/provider"
)

// Payments is the topic to which `hookbus sync` publishes payments' changes.
type Payments struct {
	Name     string `mapstructure:"name"`
	Settings `mapstructure:",squash"`
}

func (f *file) preparePayments() error {
	given := *cmp.Or(f.Payments, new(Payments))
	f.payments = Topic{Name: cmp.Or(given.Name, "webhooks.payments"), Settings: given.or(f.Defaults)}
	f.payments.Compacted = true
	if err := errors.Join(f.prepareName(&f.payments, nil), given.check(f.Defaults)); f.Payments != nil {
		return err
	}
	return nil // A mistake would be the prefix's, and is reported with each of the other topics.
}

// CheckPayments refuses a payments topic whose name another has. That matters only where sync runs.
func (d Declared) CheckPayments() error {
	if d.Topics.Named(d.Payments.Name).Name != "" {
		return mistake.New("payments.name", "%s is already among the topics; give the changes of payments another name", d.Payments.Name)
	}
	return nil
}

// WithPayments lists the topics in which an event of a payment can lie.
func (e Existing) WithPayments() []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(e.cluster)), func(topic string) bool {
		return !e.Routed(topic) || !slices.ContainsFunc(e.families(topic), e.hasPayments)
	})
}

// families returns those of a routed topic, as provider.family.
func (e Existing) families(topic string) []string {
	if declared := e.declared.Named(topic); declared.Name != "" {
		return declared.Families
	}
	parts := defaultName.FindStringSubmatch(strings.TrimPrefix(topic, e.prefix))
	return []string{parts[1] + "." + strings.ReplaceAll(parts[2], "-", "_")}
}

// hasPayments includes a provider's other events, as those that no topic of their own family takes go with them.
func (e Existing) hasPayments(family string) bool {
	name, family, ofProvider := strings.Cut(family, ".")
	p, err := e.providers.Named(name)
	if err != nil {
		return ofProvider // Without its declaration, any family may.
	}
	return slices.Contains(p.PaymentFamilies, family) || family == provider.FamilyOther && len(p.PaymentFamilies) > 0
}
