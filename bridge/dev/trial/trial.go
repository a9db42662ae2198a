// Package trial shows what a provider makes of requests, with no servers.
package trial

import (
	"errors"
	"fmt"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// Options has what checking a signature takes. With no Key, none is checked.
type Options struct {
	// Key is a secret or a public key, written as in the configuration.
	Key string
	URL string
}

// Finding is one event of a request, or a request that has none.
type Finding struct {
	Request string        `json:"request"`
	Event   *schema.Event `json:"event,omitempty"`
	Notes   []string      `json:"notes,omitempty"`
	// Unfilled names the attributes whose references found nothing.
	Unfilled []string `json:"unfilled,omitempty"`
	// Failed is set if the request would be rejected, or the event quarantined.
	Failed bool `json:"failed"`
}

// Run parses the captures at some paths or, given none, the provider's samples.
func Run(provider *provider.Provider, paths []string, options Options) (findings []Finding, err error) {
	requests, err := load(provider, paths)
	if err != nil {
		return nil, err
	}
	var methods *auth.Methods
	if options.Key != "" {
		if len(paths) == 0 {
			return nil, errors.New("--secret: samples are not signed; give a captured request")
		}
		keys, err := config.Secret(options.Key)
		if err != nil {
			return nil, fmt.Errorf("--secret: %w", err)
		}
		if methods, err = auth.SignatureOnly(provider, keys, options.URL); err != nil {
			return nil, fmt.Errorf("--secret, --url: %w", err)
		}
	}
	endpoint, firstIn := &bridge.Endpoint{Name: provider.Name, Provider: provider}, map[string]string{}
	for _, request := range requests {
		verdict := Finding{Request: request.Name}
		if methods != nil {
			explanation := methods.Explain(request.Header, request.Body, nil)
			if verdict.note("The signature matches."); !explanation.Match {
				verdict.Failed, verdict.Notes = true, []string{explanation.Detail}
			}
		}
		events := endpoint.Events(request.Request)
		if len(events) == 0 {
			verdict.note("A handshake or an empty batch: answered, but not published.")
			findings = append(findings, verdict)
		}
		for i := range events {
			findings = append(findings, verdict.of(&events[i], firstIn))
		}
	}
	return findings, nil
}

// of returns the request's verdict for one of its events. firstIn has, by id, the request that first gave it.
func (f Finding) of(event *bridge.Event, firstIn map[string]string) Finding {
	f.Event = &event.Event
	if doc, err := jsonpass.Parse(event.Data); err == nil {
		if p := event.Payload.Endpoint.Provider; p.Unfilled != nil {
			f.Unfilled = p.Unfilled(doc.Root(), provider.Kept(event.Headers))
		}
		doc.Release()
	}
	switch {
	case event.BadTime == "":
	case input.Time(event.BadTime).IsZero():
		f.note(fmt.Sprintf("%q counts as no time, as it is neither a Unix time nor a date and time with its zone.", event.BadTime))
	default:
		f.note(fmt.Sprintf("%q counts as no time, as it is over a day in the future.", event.BadTime))
	}
	switch first, seen := firstIn[event.ID]; {
	case event.Type == schema.TypeQuarantined:
		f.Failed = true
		f.note("Quarantined, as " + event.Reason + ".")
	case event.Dedupe == schema.DedupeAmbiguous:
		f.note("It has no id, no time, and not both once and a subject, so each retry would be published too.")
	case seen:
		f.note("A duplicate of " + first + ".")
	default:
		firstIn[event.ID] = f.Request
	}
	return f
}

func (f *Finding) note(text string) { f.Notes = append(f.Notes[:len(f.Notes):len(f.Notes)], text) }

func load(p *provider.Provider, paths []string) (requests []sender.Step, err error) {
	for _, path := range paths {
		request, err := sender.ReadCapture(path)
		if err != nil {
			return nil, err
		}
		requests = append(requests, request)
	}
	if len(paths) > 0 {
		return requests, nil
	}
	for _, eventType := range p.Catalog {
		request := sender.SampleStep(p, provider.Sample{Name: eventType.Name})
		request.Name = "sample"
		requests = append(requests, request)
	}
	if len(requests) == 0 {
		return nil, errors.New("the declaration is in order, but has no samples to try; give a captured request")
	}
	return requests, nil
}
