// Package bridge is the path of a delivery, and the small interfaces it needs:
//
//	request → verify → parse → events → claim → publish → 200 → confirm
//	                                               └─ fails → buffer → 503
package bridge

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// Pipeline turns requests into Kafka records. It is safe for concurrent use.
type Pipeline struct {
	Dedupe    Deduper
	Publisher Publisher
	Observer  Observer
	// Buffer is nil where there is none.
	Buffer Buffer
	// Mismatched, if set, sees each request whose signature matches none of the secrets.
	// Nothing in it can be trusted, and its body is only lent.
	Mismatched func(Request)

	// Timeout is how long after its receipt a delivery stops waiting for Kafka.
	Timeout time.Duration
	// Window is how long Dedupe remembers an event.
	Window time.Duration
	// MaxWaiting bounds the memory of the events that wait for Redis or Kafka.
	MaxWaiting int64

	waiting atomic.Int64
	shared  limits
}

// Deliver takes one request through the three steps. It does not end early when
// the sender hangs up: a record half sent is best finished. Once it has returned,
// only the report refers to the request's body.
func (p *Pipeline) Deliver(request Request) *Report {
	ctx, cancel := context.WithTimeout(context.Background(), p.Timeout-p.Timeout/50) // The margin is for writing the answer.
	defer cancel()

	payload, matched, err := p.verify(ctx, request)
	if err != nil {
		if rejection, ok := errors.AsType[*Rejection](err); ok && rejection.Reason == ReasonMismatch && p.Mismatched != nil {
			p.Mismatched(request)
		}
		return p.Refuse(request, err)
	}
	report := &Report{Request: request, Authentic: true, Matched: matched, Verified: time.Now()}
	report.Trace = p.Observer.Accepted(payload)
	payload.TraceParent = report.Trace.Parent

	events, reply, memory := p.parse(payload)
	defer memory.keep(0)
	if events, err = payload.Endpoint.OwnEvents(events); err != nil {
		return p.Refuse(request, err)
	}
	report.Reply, report.Parsed = reply, time.Now()

	report.Results = p.Ingest(ctx, events)
	report.Buffering = p.buffer(report.Results)
	p.Observer.Ended(report)
	return report
}

// Refuse reports a request that failed before it was known to be authentic.
func (p *Pipeline) Refuse(request Request, err error) *Report {
	report := &Report{Request: request, Err: err}
	p.Observer.Ended(report)
	return report
}
