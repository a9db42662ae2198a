package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/schema"
)

const maxResource = 16 << 20

// ErrNoRefetch is wrapped by the error for an event that does not say what to
// fetch, or is another provider's.
var ErrNoRefetch = errors.New("the event has nothing to re-fetch")

// StatusError is an answer other than 200 that was final, or the last of those that were not.
type StatusError struct{ Status int }

func (e *StatusError) Error() string { return "the provider's API answered " + strconv.Itoa(e.Status) }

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
	origin   *url.URL
	header   http.Header
	target   func(*schema.Event) string
}

// NewYunoRefetcher follows events' refetch paths on an API host, such as
// https://api.y.uno, https://api.eu.y.uno or https://api-sandbox.y.uno.
func NewYunoRefetcher(host, publicAPIKey, privateSecretKey string) (*Refetcher, error) {
	header := http.Header{"Public-Api-Key": {publicAPIKey}, "Private-Secret-Key": {privateSecretKey}}
	base := strings.TrimSuffix(strings.TrimSuffix(host, "/"), "/v1")
	return newRefetcher("yuno", base, header, func(e *schema.Event) string {
		if !strings.HasPrefix(e.Refetch, "/v1/") {
			return ""
		}
		return base + e.Refetch
	})
}

// NewPayleadRefetcher fills in a URL template, in whose path or query {id} stands
// for the event's subject and {consumer} for its consumer id. Paylead's webhook
// guide gives no paths, so the template and headers come from your API access.
func NewPayleadRefetcher(template string, header http.Header) (*Refetcher, error) {
	return newRefetcher("paylead", template, header.Clone(), func(e *schema.Event) string {
		var pairs []string
		for mark, value := range map[string]string{"{id}": e.Subject, "{consumer}": e.ConsumerID} {
			if value == "" && strings.Contains(template, mark) {
				return ""
			}
			pairs = append(pairs, mark, strings.ReplaceAll(url.QueryEscape(value), "+", "%20"))
		}
		return strings.NewReplacer(pairs...).Replace(template)
	})
}

func newRefetcher(provider, address string, header http.Header, target func(*schema.Event) string) (*Refetcher, error) {
	origin, err := url.Parse(address)
	if err != nil || !tlsconfig.SecureURL(address) {
		return nil, errors.New("consumer: give an https URL with a fixed host to re-fetch from")
	}
	return &Refetcher{provider: provider, origin: origin, header: header, target: target}, nil
}

// Fetch returns the body of the provider's answer about the event's resource.
func (r *Refetcher) Fetch(ctx context.Context, event schema.Event) ([]byte, error) {
	target, err := url.Parse(r.target(&event))
	if err != nil || event.Provider != r.provider || target.Scheme != r.origin.Scheme || target.Host != r.origin.Host ||
		slices.ContainsFunc(strings.Split(target.Path, "/"), func(segment string) bool { return segment == ".." || segment == "." }) {
		return nil, fmt.Errorf("%s: %w", event.Type, ErrNoRefetch)
	}
	wait := pause.Backoff{Next: cmp.Or(r.Backoff, 500*time.Millisecond), Max: maxBackoff}
	for attempt := 1; ; attempt++ {
		body, retryAfter, err := r.get(ctx, target)
		status, answered := errors.AsType[*StatusError](err)
		final := answered && status.Status != http.StatusTooManyRequests && status.Status < 500
		if err == nil || final || attempt >= cmp.Or(r.MaxAttempts, 5) {
			return body, err
		}
		if wait.Next = max(wait.Next, min(retryAfter, 5*time.Minute)); !wait.Wait(ctx) {
			return nil, errors.Join(ctx.Err(), err)
		}
	}
}

func (r *Refetcher) get(ctx context.Context, target *url.URL) (body []byte, retryAfter time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, 0, err
	}
	maps.Copy(request.Header, r.header)
	response, err := cmp.Or(r.Transport, http.DefaultTransport).RoundTrip(request) // Unlike a Client, it follows no redirect.
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResource))
		return body, 0, err
	}
	after := response.Header.Get("Retry-After")
	if seconds, err := strconv.Atoi(after); err == nil {
		retryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(after); err == nil {
		retryAfter = time.Until(at)
	}
	return nil, retryAfter, &StatusError{response.StatusCode}
}
