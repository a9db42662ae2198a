package sender

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// Step is one delivery of a script.
type Step struct {
	// Name is the event's, and Note says what is odd about this delivery of it.
	Name, Note string
	provider.Request
}

// Again returns the step as the provider would retry it.
func (s Step) Again(p *provider.Provider) Step {
	s.Note, s.Body = "retry", Retry(p, s.Body, 1)
	return s
}

// Retry returns a body as the provider would send it some attempts later.
func Retry(p *provider.Provider, body []byte, attempts int) []byte {
	doc, err := jsonpass.Parse(body)
	if err != nil {
		return body
	}
	defer doc.Release()
	counter := doc.Root().At(p.Varying)
	n, err := strconv.Atoi(counter.Text())
	if err != nil {
		return body
	}
	return counter.Replace(strings.Replace(string(counter.Raw()), counter.Text(), strconv.Itoa(n+attempts), 1))
}

// Event returns a sample of a catalogued event that happened now.
func Event(p *provider.Provider, sample provider.Sample) (Step, error) {
	sample.Name, sample.Time = strings.TrimPrefix(strings.ToLower(sample.Name), p.Name+"."), time.Now()
	if _, ok := p.EventType(sample.Name); !ok {
		return Step{}, fmt.Errorf("%s has no event %q; see `hookbus send --list`", p.Name, sample.Name)
	}
	return newStep(p, sample)
}

// SampleStep returns a sample of an event that is in the provider's catalog.
func SampleStep(p *provider.Provider, sample provider.Sample) Step {
	return Step{Name: sample.Name, Request: p.Sample(sample)}
}

// newStep makes a sample's body. It refuses a choice for which the body has no place.
func newStep(p *provider.Provider, sample provider.Sample) (Step, error) {
	if sample.Amount != "" && schema.ParseAmount(sample.Amount, 0, "") == "" {
		return Step{}, fmt.Errorf("--amount: write %q in major units with a point, such as 24.90", sample.Amount)
	}
	if _, known := schema.CurrencyDigits(strings.ToUpper(sample.Currency)); !known && sample.Currency != "" {
		return Step{}, fmt.Errorf("--currency: %q is not an ISO 4217 code, such as USD", sample.Currency)
	}
	step := SampleStep(p, sample)
	// A body has a place for a choice if another choice gives another body.
	amount, currency, status, shape := sample, sample, sample, sample
	amount.Amount, currency.Currency, status.Status, shape.V1 = "987654321", "UYW", "ANOTHER", false
	for _, choice := range []struct {
		what  string
		made  bool
		other provider.Sample
	}{
		{"amount", sample.Amount != "", amount}, {"currency", sample.Currency != "", currency},
		{"status", sample.Status != "", status}, {"V1 shape", sample.V1, shape},
	} {
		if choice.made && choice.other != sample && bytes.Equal(p.Sample(choice.other).Body, step.Body) {
			return Step{}, fmt.Errorf("%s's %s has no %s", p.Name, sample.Name, choice.what)
		}
	}
	return step, nil
}

// Scenario returns a resource's whole life, delivered as badly as it may be:
// the second event is held up until after the fourth, and two are retried. Each
// event has the resource, money and shape of the pattern.
func Scenario(p *provider.Provider, name string, pattern provider.Sample) (steps []Step, err error) {
	samples, ok := p.Scenarios[strings.ToLower(name)]
	if len(p.Scenarios) == 0 {
		return nil, fmt.Errorf("%s has no scenarios; send one of its events", p.Name)
	}
	if !ok {
		return nil, fmt.Errorf("%s has no scenario %q; use %s", p.Name, name, strings.Join(slices.Sorted(maps.Keys(p.Scenarios)), " or "))
	}
	steps, now := make([]Step, len(samples)), time.Now()
	for i, sample := range samples {
		pattern.Name, pattern.Step, pattern.Status = sample.Name, sample.Step, sample.Status
		pattern.Time = now.Add(time.Duration(i-len(samples)) * time.Minute)
		if steps[i], err = newStep(p, pattern); err != nil {
			return nil, err
		}
	}
	late := steps[1].Again(p)
	late.Note = "late"
	return slices.Concat(
		[]Step{steps[0], steps[0].Again(p), steps[2], steps[3], late},
		steps[4:],
		[]Step{steps[2].Again(p)},
	), nil
}
