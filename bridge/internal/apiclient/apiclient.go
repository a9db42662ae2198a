// Package apiclient calls an HTTP API with credentials. They go to one origin
// only: neither a request's URL nor a redirect can take them to another.
package apiclient

import (
	"bytes"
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
)

const (
	maxAnswer     = 16 << 20
	timeout       = 30 * time.Second
	maxBackoff    = 30 * time.Second
	maxRetryAfter = time.Hour
)

// ErrElsewhere refuses a URL that has another origin, or climbs out of its path.
var ErrElsewhere = errors.New("the URL leads away from the API")

// Client is safe for concurrent use.
type Client struct {
	// Transport is http.DefaultTransport by default.
	Transport http.RoundTripper
	// Attempts bounds the tries after 429, 5xx and network errors. The default is 1.
	Attempts int
	// Backoff is the first wait. It doubles; Retry-After may lengthen it.
	Backoff time.Duration
	// Gate, if set, paces the tries.
	Gate Gate

	origin *url.URL
	header http.Header
}

// Gate spaces out the requests of all who share it.
type Gate interface {
	// Wait returns when a request may be sent, or with ctx's error.
	Wait(ctx context.Context) error
	// Hold lets none through for a time.
	Hold(ctx context.Context, pause time.Duration)
}

// StatusError is an answer other than success that was final, or the last of those that were not.
type StatusError struct{ Status int }

func (e *StatusError) Error() string { return "the provider's API answered " + strconv.Itoa(e.Status) }

// New returns a client that sends header to the origin of address, which must
// be https unless it is this machine.
func New(address string, header http.Header) (Client, error) {
	origin, err := url.Parse(address)
	if err != nil || !tlsconfig.SecureURL(address) {
		return Client{}, errors.New("give an https URL with a fixed host")
	}
	return Client{origin: origin, header: header.Clone()}, nil
}

// Elsewhere returns a client, with no credentials, for a link that an answer has. Only
// an API that is on this machine can lead to it.
func (c Client) Elsewhere(link string) (Client, error) {
	other, err := New(link, nil)
	if err == nil && tlsconfig.IsLoopback(other.origin.Host) && !tlsconfig.IsLoopback(c.origin.Host) {
		err = ErrElsewhere
	}
	other.Transport, other.Attempts, other.Backoff = c.Transport, c.Attempts, c.Backoff
	return other, err
}

// Request is one call. Its Header adds to the client's.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
}

// Answer is the API's last word, with any status.
type Answer struct {
	Status int
	Body   []byte
	// AsOf is a time, by the server's clock as well as ours, that is no later than what the answer describes.
	AsOf time.Time

	retryAfter time.Duration
}

// Do makes a call. It returns an error only if there was no answer.
func (c Client) Do(ctx context.Context, r Request) (Answer, error) {
	target, err := url.Parse(r.URL)
	if err != nil || target.Scheme != c.origin.Scheme || target.Host != c.origin.Host ||
		slices.ContainsFunc(strings.Split(target.Path, "/"), func(segment string) bool { return segment == ".." || segment == "." }) {
		return Answer{}, ErrElsewhere
	}
	wait := pause.Backoff{Next: c.Backoff, Max: maxBackoff}
	for attempt := 1; ; attempt++ {
		answer, err := c.paced(ctx, r, wait.Next)
		if err == nil && answer.Status != http.StatusTooManyRequests && answer.Status < 500 || attempt >= c.Attempts {
			return answer, err
		}
		if wait.Next = max(wait.Next, answer.retryAfter); !wait.Wait(ctx) {
			return Answer{}, errors.Join(ctx.Err(), err)
		}
	}
}

// Read is Do, with a StatusError for an answer that is no success.
func (c Client) Read(ctx context.Context, r Request) (Answer, error) {
	answer, err := c.Do(ctx, r)
	if err == nil && answer.Status != http.StatusOK && answer.Status != http.StatusCreated {
		return Answer{}, &StatusError{answer.Status}
	}
	return answer, err
}

// paced is one try. A 429 closes the gate to all, for at least the backoff.
func (c Client) paced(ctx context.Context, r Request, backoff time.Duration) (Answer, error) {
	if c.Gate == nil {
		return c.try(ctx, r)
	}
	if err := c.Gate.Wait(ctx); err != nil {
		return Answer{}, err
	}
	answer, err := c.try(ctx, r)
	if answer.Status == http.StatusTooManyRequests {
		c.Gate.Hold(ctx, max(backoff, answer.retryAfter))
	}
	return answer, err
}

func (c Client) try(ctx context.Context, r Request) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return Answer{}, err
	}
	maps.Copy(request.Header, c.header)
	maps.Copy(request.Header, r.Header)
	sent := time.Now()
	response, err := cmp.Or(c.Transport, http.DefaultTransport).RoundTrip(request) // Unlike an http.Client, it follows no redirect.
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	answer := Answer{Status: response.StatusCode, AsOf: sent, retryAfter: min(RetryAfter(response.Header), maxRetryAfter)}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		answer.AsOf = slices.MinFunc([]time.Time{sent, date.Add(-time.Since(sent))}, time.Time.Compare)
	}
	answer.Body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswer))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("the answer is over %d MiB", maxAnswer>>20)
	}
	return answer, err
}

// RetryAfter returns the wait that an answer asks for, as seconds or as a date, or 0.
func RetryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(text); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}

// Fill puts values in the places of their marks, such as {id}, in a URL. Each stays
// within its segment or parameter. A mark whose value is empty is an error.
func Fill(template string, values map[string]string) (string, error) {
	var pairs []string
	for mark, value := range values {
		if value == "" && strings.Contains(template, mark) {
			return "", fmt.Errorf("it has no value for %s", mark)
		}
		pairs = append(pairs, mark, strings.ReplaceAll(url.QueryEscape(value), "+", "%20"))
	}
	return strings.NewReplacer(pairs...).Replace(template), nil
}
