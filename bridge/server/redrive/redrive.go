// Package redrive publishes the quarantined bodies that have come to be understood.
package redrive

import (
	"context"
	"fmt"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/server"
	"github.com/hookbus/hookbus/schema"
)

// The outcomes of a redrive that are not those of a delivery.
const (
	// Recognised is a body that would be published, in a preview.
	Recognised bridge.Outcome = "recognised"
	// Skipped is a record that cannot be redriven, for the Reason given.
	Skipped bridge.Outcome = "skipped"
)

// Result is what became of one record of the quarantine.
type Result struct {
	kafka.TopicPartition
	Offset  int64          `json:"offset"`
	Outcome bridge.Outcome `json:"outcome"`
	ID      string         `json:"id,omitempty"`
	Type    string         `json:"type,omitempty"`
	Subject string         `json:"subject,omitempty"`
	Reason  string         `json:"reason,omitempty"`
}

// Options says which part of the quarantine to read, and what to do with it.
type Options struct {
	From kafka.Moment
	// Execute publishes the events. Without it, Run only reports them.
	Execute  bool
	Progress func(done, total int64)
	Report   func(Result) error
}

// Run parses the quarantine's bodies again. It stops at the first event that
// cannot be published.
func Run(ctx context.Context, setup *config.Setup, options Options) error {
	ingest := preview
	if options.Execute {
		pipeline, stop, err := server.StartPipeline(ctx, setup)
		if err != nil {
			return err
		}
		defer stop()
		ingest = func(events []bridge.Event) []bridge.Result {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pipeline.Timeout)
			defer cancel()
			return pipeline.Ingest(ctx, events)
		}
	}

	reader, err := read.Open(setup.Kafka, kafka.CommandID)
	if err != nil {
		return err
	}
	defer reader.Close()
	spans, err := reader.Spans(ctx, []string{setup.Topics.Quarantine()}, options.From, kafka.Latest)
	if err != nil {
		return err
	}
	return history.Scanner{Reader: reader, Progress: options.Progress}.Scan(ctx, spans, func(record read.Record) error {
		report := Result{TopicPartition: record.TopicPartition, Offset: record.Offset}
		events, unknown := parse(setup.Endpoints, record)
		for _, reason := range unknown {
			if err := options.Report(Result{TopicPartition: record.TopicPartition, Offset: record.Offset, Outcome: Skipped, Reason: reason}); err != nil {
				return err
			}
		}
		for _, result := range ingest(events) {
			if result.Err != nil {
				return fmt.Errorf("%s at offset %d was not published; it is safe to run again: %w", record.TopicPartition, record.Offset, result.Err)
			}
			report.Outcome, report.ID, report.Type, report.Subject = result.Outcome, result.Event.ID, result.Event.Type, result.Event.Subject
			if err := options.Report(report); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

func preview(events []bridge.Event) []bridge.Result {
	results := make([]bridge.Result, len(events))
	for i := range events {
		results[i] = bridge.Result{Event: &events[i], Outcome: Recognised}
	}
	return results
}

// parse returns the events of a quarantined body that are now understood, and the
// reason for each that is not.
func parse(endpoints bridge.Endpoints, record read.Record) (events []bridge.Event, reasons []string) {
	quarantined, err := record.Event()
	if err != nil {
		return nil, []string{err.Error()}
	}
	if quarantined.Type != schema.TypeQuarantined {
		return nil, []string{"it is not a quarantined body"}
	}
	payload, err := endpoints.Payload(&quarantined)
	if err != nil {
		return nil, []string{err.Error()}
	}
	payload.Name = "redrive\n" + quarantined.ID // Event ids depend on it.
	own, err := payload.Endpoint.OwnEvents(bridge.Parse(payload))
	if err != nil {
		return nil, []string{err.Error()}
	}
	for _, event := range own {
		if event.Type == schema.TypeQuarantined {
			reasons = append(reasons, event.Reason)
		} else {
			events = append(events, event)
		}
	}
	if events == nil && reasons == nil {
		return nil, []string{"it is a handshake, a test or an empty batch"}
	}
	return events, reasons
}
