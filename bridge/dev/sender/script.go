package sender

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
)

// Step is one delivery of a script.
type Step struct {
	// Name is the event's, and Note says what is odd about this delivery of it.
	Name, Note string
	Body       []byte
}

// Again returns the step as the provider would retry it.
func (s Step) Again(provider *bridge.Provider) Step {
	return Step{s.Name, "retry", Retry(provider, s.Body, 1)}
}

// Retry returns a body as the provider would send it some attempts later.
func Retry(provider *bridge.Provider, body []byte, attempts int) []byte {
	doc, err := jsonpass.Parse(body)
	if err != nil {
		return body
	}
	defer doc.Release()
	counter := doc.Root().Get(provider.RetryCounter)
	n, err := strconv.Atoi(counter.Text())
	if err != nil || provider.RetryCounter == "" {
		return body
	}
	return counter.Replace(strings.Replace(string(counter.Raw()), counter.Text(), strconv.Itoa(n+attempts), 1))
}

// Event returns a sample of a catalogued event that happened now.
func Event(provider *bridge.Provider, name, resource string) (Step, error) {
	name = strings.TrimPrefix(strings.ToLower(name), provider.Name+".")
	if _, ok := provider.EventType(name); !ok {
		return Step{}, fmt.Errorf("%s has no event %q; see `hookbus send --list`", provider.Name, name)
	}
	return Step{Name: name, Body: provider.Sample(bridge.Sample{Name: name, Resource: resource, Time: time.Now()})}, nil
}

// Scenario returns a resource's whole life, delivered as badly as it may be:
// the second event is held up until after the fourth, and two are retried.
func Scenario(provider *bridge.Provider, name, resource string) ([]Step, error) {
	samples, ok := provider.Scenarios[strings.ToLower(name)]
	if !ok {
		return nil, fmt.Errorf("%s has no scenario %q; use %s", provider.Name, name, strings.Join(slices.Sorted(maps.Keys(provider.Scenarios)), " or "))
	}
	steps, now := make([]Step, len(samples)), time.Now()
	for i, sample := range samples {
		sample.Resource, sample.Time = resource, now.Add(time.Duration(i-len(samples))*time.Minute)
		steps[i] = Step{Name: sample.Name, Body: provider.Sample(sample)}
	}
	late := steps[1].Again(provider)
	late.Note = "late"
	return slices.Concat(
		[]Step{steps[0], steps[0].Again(provider), steps[2], steps[3], late},
		steps[4:],
		[]Step{steps[2].Again(provider)},
	), nil
}
