package provider

import (
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
)

// Paths returns those that the payloads of some events are known to have, in today's shape
// or in the older one. An array stands for its elements. A path may be listed more than once.
func (p *Provider) Paths(eventTypes []EventType, v1 bool) []jsonpass.Path {
	paths := slices.Concat(p.Minimal, p.Marked)
	for _, eventType := range eventTypes {
		doc, err := jsonpass.ParseBatch(p.Sample(Sample{Name: eventType.Name, Resource: "sample", Time: time.Now(), V1: v1}).Body)
		if err != nil {
			continue
		}
		for payload := range p.Batch.Payloads(doc.Root()) {
			paths = payload.AppendPaths(paths, nil)
		}
		doc.Release()
	}
	return paths
}

// MinimalFilter returns a filter that keeps what the redaction preset does.
func (p *Provider) MinimalFilter() *jsonpass.Filter {
	filter := new(jsonpass.Filter)
	filter.KeepMarked()
	for _, path := range p.Minimal {
		filter.KeepScalar(path)
	}
	return filter
}
