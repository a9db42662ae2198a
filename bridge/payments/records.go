package payments

import (
	"errors"
	"fmt"
	"path"

	"github.com/hookbus/hookbus/bridge"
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

// report returns nil for an event that says nothing of a payment.
func (p Parser) report(record read.Record) (*report, error) {
	event, err := record.Attributes()
	if err == nil && event.Unscoped() {
		event, err = p.derive(record)
	}
	// A copy that was parsed again may say that its event was no payment's after all.
	if err != nil || event.PaymentID == "" && event.Action == "" && event.Reparsed.IsZero() {
		return nil, err
	}
	if event.PaymentID == "" && event.Subject == "" && event.TransactionID == "" && event.Reparsed.IsZero() {
		return nil, errors.New("it has an action, but names no payment or transaction")
	}
	r := payment.NewReport(&event)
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
	if configured := endpoints[name]; configured == nil || configured.Source() != old.Source {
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
