package declared

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// reader is a compiled declaration.
type reader struct {
	name   choice
	ignore jsonpass.Path
	rules  []rule
	other  rule
	digits map[string]int
	// indexed has the paths of the redaction preset that pick an array's element.
	indexed []jsonpass.Path
}

// rule returns the event's name, and the case or else the row that reads it.
func (r *reader) rule(in source) (name string, _ *rule) {
	name = strings.ToLower(strings.TrimSpace(r.name.value(in)))
	row := r.ruleFor(name)
	for i := range row.cases {
		if c := &row.cases[i]; c.Takes(name) && (c.when == nil || c.when.holds(in.body)) {
			return name, c
		}
	}
	return name, row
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
	event.ID, event.Subject, event.PaymentID = rule.id.value(in), rule.subject.value(in), rule.paymentID.value(in)
	event.UniqueIn, event.Once, event.Stateless = rule.scope, rule.once, rule.stateless
	timeText, _ := rule.findTime(in)
	event.SetTime(timeText)
	status := strings.ToLower(rule.status.value(in))
	if !rule.stateless {
		rule.status.set(&event.Status, in)
		rule.subStatus.set(&event.SubStatus, in)
		event.Stage = rule.readStage(in, status)
	}
	rule.account.set(&event.Account, in)
	rule.orderID.set(&event.OrderID, in)
	rule.customerID.set(&event.CustomerID, in)
	rule.subscriptionID.set(&event.SubscriptionID, in)
	rule.transactionID.set(&event.TransactionID, in)

	rule.transactionType.set(&event.TransactionType, in)
	rule.currency.setFrom(in, func(value jsonpass.Value) bool {
		event.SetCurrency(value)
		return event.Currency != ""
	})
	r.readAmount(&event.Amount, rule.amount, rule.units, in)
	r.readAmount(&event.TransactionAmount, rule.transactionAmount, rule.units, in)
	r.readAmount(&event.TotalCaptured, rule.totalCaptured, rule.units, in)
	r.readAmount(&event.TotalRefunded, rule.totalRefunded, rule.units, in)
	event.SetAction(rule.action, rule.result(status))
	event.Environment = rule.environment(in)
	for _, path := range r.indexed {
		body.At(path).Mark()
	}
	return name
}

func (r *rule) readStage(in source, status string) int32 {
	if r.stages != nil {
		return int32(1 + slices.IndexFunc(r.stages, func(statuses Choices) bool { return statuses.has(status) }))
	}
	if text := r.stage.value(in); text != "" {
		stage, _ := strconv.ParseInt(text, 10, 64) // It is 0, which is none, for anything but a whole number.
		if 0 < stage && stage <= math.MaxInt32 {
			return int32(stage)
		}
	}
	return 0
}

func (r *rule) result(status string) schema.Result {
	for _, result := range r.action.Results() {
		if r.results[result].has(status) {
			return result
		}
	}
	return ""
}

// unfilled is a provider's Unfilled.
func (r *reader) unfilled(body jsonpass.Value, kept provider.Kept) (notes []string) {
	in := source{body, &provider.Draft{Event: schema.Event{Headers: string(kept)}}}
	name, rule := r.rule(in)
	for _, key := range append([]sourceKey{{name: "id", into: &rule.id}}, rule.sourceKeys(new(Attributes))...) {
		if text, _ := key.into.find(in); text == "" && len(*key.into) > 0 {
			notes = append(notes, fmt.Sprintf("%s (%s)", key.name, key.into))
		}
	}
	status, _ := rule.status.find(in)
	if len(rule.stages) > 0 && !rule.stateless && rule.readStage(in, strings.ToLower(status)) == 0 {
		notes = append(notes, fmt.Sprintf("stage (the status %q)", status))
	}
	switch {
	case rule.action == "" && slices.ContainsFunc(rule.cases, actsOn(name)):
		notes = append(notes, "action (no case matches)")
	case rule.action != "" && rule.result(strings.ToLower(status)) == "":
		notes = append(notes, fmt.Sprintf("result (the status %q)", status))
	}
	if rule.action != "" && rule.transactionID == nil {
		notes = append(notes, "transactionid (no key gives one)")
	}
	return notes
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
	rule := r.ruleFor(name)
	if rule.signedID && event.ID != "" {
		return dst
	}
	dst = append(append(append(dst, '\n'), event.Account...), '\n')
	if event.ID != "" {
		return body.AppendCanonical(append(dst, '\n'), r.ignore)
	}
	// With no id, what is in a header or around a batch may be all that tells two events apart.
	at := rule.identityTime(source{body, event}, event.Time)
	dst = body.AppendCanonical(append(at.AppendFormat(dst, schema.TimeLayout), '\n'), r.ignore)
	for _, kept := range rule.outside {
		if value := provider.Kept(event.Headers).Get(kept); value != "" {
			dst = append(dst, "\n"+kept+"="+value...)
		}
	}
	return dst
}

// actsOn tells the cases that give some events of a type an action.
func actsOn(name string) func(rule) bool {
	return func(r rule) bool { return r.action != "" && r.Takes(name) }
}
