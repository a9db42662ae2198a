package payments

import (
	"errors"
	"fmt"
	"path"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

// Parser reads the records of the family topics. It needs no endpoint, except for
// the settings with which the records of earlier releases are to be read.
type Parser struct {
	Endpoints bridge.Endpoints
	Providers registry.List
}

// reading is what some batches hold.
type reading struct {
	spans    []read.Span
	records  int
	reports  []*report
	watched  []schema.Event
	failures []failure
}

type failure struct {
	read.Record
	err error
}

func (p Parser) read(batches []consumer.Batch) (in reading) {
	for _, batch := range batches {
		in.spans, in.records = append(in.spans, batch.Span), in.records+len(batch.Records)
		for _, record := range batch.Records {
			if err := p.add(&in, record); err != nil {
				in.failures = append(in.failures, failure{record, err})
			}
		}
	}
	return in
}

func (p Parser) add(in *reading, record read.Record) error {
	event, err := p.event(record)
	if err != nil {
		return err
	}
	if _, watched := p.watched(&event); watched {
		in.watched = append(in.watched, event)
	}
	r, err := reportOf(&event)
	if r != nil {
		in.reports = append(in.reports, r)
	}
	return err
}

// event returns a record's attributes, as this release would have them.
func (p Parser) event(record read.Record) (schema.Event, error) {
	event, err := record.Attributes()
	if err == nil && event.Unscoped() {
		return p.derive(record)
	}
	return event, err
}

// reportOf returns nil for an event that says nothing of a payment.
func reportOf(event *schema.Event) (*report, error) {
	// A copy that was parsed again may say that its event was no payment's after all.
	if event.PaymentID == "" && event.Action == "" && event.Reparsed.IsZero() {
		return nil, nil
	}
	if event.PaymentID == "" && event.Subject == "" && event.TransactionID == "" && event.Reparsed.IsZero() {
		return nil, errors.New("it has an action, but names no payment or transaction")
	}
	r := payment.NewReport(event)
	if err := checkReport(&r); err != nil {
		return nil, err
	}
	return newReport(r), nil
}

// derive gives a record of an earlier release the attributes that it would have now.
func (p Parser) derive(record read.Record) (schema.Event, error) {
	old, err := record.Event()
	if err != nil {
		return old, err
	}
	name, endpoints := path.Base(old.Source), p.Endpoints
	if endpoints.Of(old.Source) == nil {
		provider, err := p.Providers.Named(old.Provider)
		if err != nil {
			return old, fmt.Errorf("it is from an earlier release, and can be read only with its provider's declaration: %w", err)
		}
		endpoints = bridge.Endpoints{name: {Name: name, Provider: provider, Environment: old.Environment}}
	}
	event, err := endpoints.Reparse(&old)
	if err != nil {
		return old, fmt.Errorf("it is from an earlier release, and %w", err)
	}
	return event, nil
}
