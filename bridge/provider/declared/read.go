package declared

import (
	"cmp"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// reader is a compiled declaration.
type reader struct {
	id, name choice
	// signedID is set where the signature covers every source of the id.
	signedID bool
	ignore   jsonpass.Path
	rules    []rule
	other    rule
	digits   map[string]int
	// indexed has the paths of the redaction preset that pick an array's element.
	indexed []jsonpass.Path
}

// rule reads the events of some types.
type rule struct {
	provider.Family
	units     string
	scope     provider.Scope
	stateless bool

	subject, time, status, subStatus, account, live, test choice
	orderID, customerID, subscriptionID, transactionID    choice
	amount, transactionAmount, currency                   choice
	// outside has, in order, the names in provider.Kept of the values that say what an
	// event is about, though they are no part of its content.
	outside []string
}

func (r *reader) rule(in source) (name string, _ *rule) {
	name = strings.ToLower(strings.TrimSpace(r.name.value(in)))
	return name, r.ruleFor(name)
}

func (r *reader) ruleFor(name string) *rule {
	for i := range r.rules {
		if r.rules[i].Takes(name) {
			return &r.rules[i]
		}
	}
	return &r.other
}

func (r *reader) read(body jsonpass.Value, event *provider.Draft) string {
	in := source{body, event}
	name, rule := r.rule(in)
	event.ID, event.Subject, event.UniqueIn = r.id.value(in), rule.subject.value(in), rule.scope
	timeText, _ := rule.findTime(in)
	event.SetTime(timeText)
	if event.Stateless = rule.stateless; !event.Stateless {
		rule.status.set(&event.Status, in)
		rule.subStatus.set(&event.SubStatus, in)
	}
	rule.account.set(&event.Account, in)
	rule.orderID.set(&event.OrderID, in)
	rule.customerID.set(&event.CustomerID, in)
	rule.subscriptionID.set(&event.SubscriptionID, in)
	rule.transactionID.set(&event.TransactionID, in)

	rule.currency.setFrom(in, func(value jsonpass.Value) bool {
		event.SetCurrency(value)
		return event.Currency != ""
	})
	r.readAmount(&event.Amount, rule.amount, rule.units, in)
	r.readAmount(&event.TransactionAmount, rule.transactionAmount, rule.units, in)
	event.Environment = rule.environment(in)
	for _, path := range r.indexed {
		body.At(path).Mark()
	}
	return name
}

func (r *reader) readAmount(attribute *schema.Amount, from choice, units string, in source) {
	from.setFrom(in, func(value jsonpass.Value) bool {
		if units == "minor" {
			in.draft.SetMinorAmount(attribute, r.digits, value)
		} else {
			in.draft.SetAmount(attribute, value)
		}
		return *attribute != ""
	})
}

func (r *rule) environment(in source) schema.Environment {
	if text, from := r.test.find(in); strings.EqualFold(text, "true") {
		from.mark(in)
		return schema.EnvironmentSandbox
	}
	text, from := r.live.find(in)
	environment, known := environments[strings.ToLower(text)]
	if known {
		from.mark(in)
	}
	return environment
}

var environments = map[string]schema.Environment{
	"true": schema.EnvironmentLive, "live": schema.EnvironmentLive, "production": schema.EnvironmentLive,
	"false": schema.EnvironmentSandbox, "test": schema.EnvironmentSandbox, "sandbox": schema.EnvironmentSandbox,
}

// findTime returns the first of the times that can be read, and where it is.
// Failing that, it returns the first that is present, and nil.
func (r *rule) findTime(in source) (text string, at template) {
	for _, t := range r.time {
		candidate := t.value(in)
		if !input.Time(candidate).IsZero() {
			t.mark(in)
			return candidate, t
		}
		text = cmp.Or(text, candidate)
	}
	return text, nil
}

// identityTime is the time as event ids have it: a Unix time that is part of the
// content counts in whole units.
func (r *rule) identityTime(in source, exact time.Time) time.Time {
	text, at := r.findTime(in)
	if (choice{at}).kept() != nil {
		return exact
	}
	return exact.Truncate(input.UnixUnit(text))
}

// appendIdentity takes an id that is signed at its word. Any other counts only
// together with the content, or a replayed request with a changed header could use
// up the id of an event that is yet to come.
func (r *reader) appendIdentity(dst []byte, name string, body jsonpass.Value, event *provider.Draft) []byte {
	dst = append(append(append(dst, name...), '\n'), event.ID...)
	if r.signedID && event.ID != "" {
		return dst
	}
	dst = append(append(append(dst, '\n'), event.Account...), '\n')
	if event.ID != "" {
		return body.AppendCanonical(append(dst, '\n'), r.ignore)
	}
	// With no id, what is in a header or around a batch may be all that tells two events apart.
	rule := r.ruleFor(name)
	at := rule.identityTime(source{body, event}, event.Time)
	dst = body.AppendCanonical(append(at.AppendFormat(dst, schema.TimeLayout), '\n'), r.ignore)
	for _, kept := range rule.outside {
		if value := provider.Kept(event.Headers).Get(kept); value != "" {
			dst = append(dst, "\n"+kept+"="+value...)
		}
	}
	return dst
}
