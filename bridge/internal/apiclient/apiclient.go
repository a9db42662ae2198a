// Package apiclient calls an HTTP API with credentials. They go to one origin
// only: neither a request's URL nor a redirect can take them to another.
package apiclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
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
	maxRetryAfter = 5 * time.Minute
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

	origin *url.URL
	header http.Header
}

// New returns a client that sends header to the origin of address, which must
// be https unless it is this machine.
func New(address string, header http.Header) (Client, error) {
	origin, err := url.Parse(address)
	if err != nil || !tlsconfig.SecureURL(address) {
		return Client{}, errors.New("give an https URL with a fixed host")
	}
	return Client{origin: origin, header: header.Clone()}, nil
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
		answer, err := c.try(ctx, r)
		if err == nil && answer.Status != http.StatusTooManyRequests && answer.Status < 500 || attempt >= c.Attempts {
			return answer, err
		}
		if wait.Next = max(wait.Next, min(answer.retryAfter, maxRetryAfter)); !wait.Wait(ctx) {
			return Answer{}, errors.Join(ctx.Err(), err)
		}
	}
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
	response, err := cmp.Or(c.Transport, http.DefaultTransport).RoundTrip(request) // Unlike an http.Client, it follows no redirect.
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswer))
	return Answer{response.StatusCode, body, RetryAfter(response.Header)}, err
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
