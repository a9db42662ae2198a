package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/provider/yuno/yunoapi"
	"github.com/hookbus/hookbus/schema"
)

// ErrNoRefetch is wrapped by the error for an event that does not say what to
// fetch, or is another provider's.
var ErrNoRefetch = errors.New("the event has nothing to re-fetch")

// StatusError is an answer other than success that was final, or the last of those that were not. Its Status is the HTTP status.
type StatusError = apiclient.StatusError

// Refetcher gets a resource's current state from its provider, which both ask
// for before money moves. Credentials go to the configured host only: an event
// can change neither the host nor, by a redirect, can the provider. It is safe
// for concurrent use.
type Refetcher struct {
	// Transport is http.DefaultTransport by default.
	Transport http.RoundTripper
	// MaxAttempts bounds the tries after 429, 5xx and network errors. The default is 5.
	MaxAttempts int
	// Backoff is the first wait, 500ms by default. It doubles; Retry-After may lengthen it.
	Backoff time.Duration

	provider string
	client   apiclient.Client
	request  func(*schema.Event) (apiclient.Request, error)
}

// NewYunoRefetcher follows events' refetch paths on an API host: sandbox, us, eu
// or a URL such as https://api.y.uno.
func NewYunoRefetcher(host, publicAPIKey, privateSecretKey string) (*Refetcher, error) {
	api, err := yunoapi.New(host, publicAPIKey, privateSecretKey)
	if err != nil {
		return nil, fmt.Errorf("consumer: the host to re-fetch from: %w", err)
	}
	return &Refetcher{provider: "yuno", client: api.Client, request: api.Refetch}, nil
}

// NewPayleadRefetcher fills in a URL template, in whose path or query {id} stands
// for the event's subject and {consumer} for its consumer id. Paylead's webhook
// guide gives no paths, so the template and headers come from your API access.
func NewPayleadRefetcher(template string, header http.Header) (*Refetcher, error) {
	client, err := apiclient.New(template, header)
	if err != nil {
		return nil, fmt.Errorf("consumer: the URL to re-fetch from: %w", err)
	}
	return &Refetcher{provider: "paylead", client: client, request: func(e *schema.Event) (apiclient.Request, error) {
		address, err := apiclient.Fill(template, map[string]string{"{id}": e.Subject, "{consumer}": e.ConsumerID})
		return apiclient.Request{Method: http.MethodGet, URL: address}, err
	}}, nil
}

// Fetch returns the body of the provider's answer about the event's resource.
func (r *Refetcher) Fetch(ctx context.Context, event schema.Event) ([]byte, error) {
	if event.Provider != r.provider {
		return nil, fmt.Errorf("%s: %w: it is not from %s", event.Type, ErrNoRefetch, r.provider)
	}
	request, err := r.request(&event)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", event.Type, ErrNoRefetch, err)
	}
	client := r.client
	client.Transport, client.Attempts, client.Backoff = r.Transport, cmp.Or(r.MaxAttempts, 5), cmp.Or(r.Backoff, 500*time.Millisecond)
	answer, err := client.Read(ctx, request)
	if errors.Is(err, apiclient.ErrElsewhere) {
		err = fmt.Errorf("%s: %w: %w", event.Type, ErrNoRefetch, err)
	}
	if err != nil {
		return nil, err
	}
	return answer.Body, nil
}
