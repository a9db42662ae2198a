// Package reconcile asks the providers for what their webhooks missed, and publishes what is new:
//
//	the queue of asks → fetch → what the tables lack ─┐
//	the provider's list → what the topics lack ───────┴→ Ingest
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/provider/api"
)

// Kind is what an event from an API shows.
type Kind string

// The kinds.
const (
	// Missed is what a webhook should have told.
	Missed Kind = "missed"
	// Detail is what no webhook tells: the resource behind a hint, an amount, or which of two came later.
	Detail Kind = "detail"
)

// Asker asks for one endpoint, which has an API. It is safe for concurrent use.
type Asker struct {
	Endpoint *bridge.Endpoint
	Gate     apiclient.Gate
	Reader   *read.Reader
	// Tables is nil where there is no database. Then only events can be listed.
	Tables *payments.Tables
	// Publish gets each event that is news.
	Publish func(ctx context.Context, event *bridge.Event, kind Kind) error
	// Skip is told of what is left out, though the rest goes on.
	Skip func(err error)
}

func (a *Asker) api() *api.API { return a.Endpoint.Provider.API }

func (a *Asker) client() api.Client {
	client := *a.Endpoint.API
	client.Gate, client.Attempts, client.Backoff = a.Gate, 3, 500*time.Millisecond
	return client
}

// Check tries the key. It reports false where the provider has no request for that.
func (a *Asker) Check(ctx context.Context) (tried bool, err error) {
	if a.api().Check == nil {
		return false, nil
	}
	return true, a.api().Check(ctx, a.client())
}

func parse(payload bridge.Payload) (bridge.Event, error) {
	if len(payload.Body) > payload.Endpoint.MaxBody {
		return bridge.Event{}, errors.New("an object of the answer is larger than limits.body")
	}
	payload.Received = time.Now()
	event, err := bridge.ParseAnswer(payload)
	if err != nil {
		err = fmt.Errorf("an object of the answer is not understood: %w", err)
	}
	return event, err
}

// Ingest publishes an event unless Redis knows it, and reports whether it did. A record that is half sent is finished.
func Ingest(ctx context.Context, pipeline *bridge.Pipeline, event *bridge.Event) (published bool, err error) {
	for began := time.Now(); ctx.Err() == nil; {
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), pipeline.Timeout)
		result := pipeline.Ingest(limited, []bridge.Event{*event})[0]
		cancel()
		switch {
		case result.Err == nil:
			return result.Outcome == bridge.Published, nil
		case !errors.Is(result.Err, bridge.ErrContested) || time.Since(began) > time.Minute: // A process that was killed leaves its claim for a lease.
			return false, fmt.Errorf("publishing: %w", result.Err)
		}
	}
	return false, ctx.Err()
}
