// Package forward is the consumer library for services in any language: it
// posts each event to a URL, and a 2xx finishes the event. Order, retries, dead
// letters and commits are the library's.
package forward

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/schema"
)

const (
	// DefaultConcurrency is how many events of a partition are posted at once.
	DefaultConcurrency = 16
	// maxReply is how much of a reply is read, so that its connection can be used again.
	maxReply = 64 << 10
)

// Forwarder posts events to one service.
type Forwarder struct {
	// Observe, if set, is told how each attempt ended.
	Observe func(event *consumer.Event, err error)

	url      *url.URL
	client   *http.Client
	signer   signer
	log      *slog.Logger
	monitor  consumer.Monitor
	requests *prometheus.HistogramVec
	health
}

// New returns a forwarder to the service at target.
func New(target string, options Options, log *slog.Logger) (_ *Forwarder, err error) {
	f := &Forwarder{log: log, requests: newRequests()}
	if f.url, err = url.Parse(target); err != nil || f.url.Hostname() == "" || f.url.Scheme != "http" && f.url.Scheme != "https" {
		return nil, errors.New("give the service's whole URL, such as http://localhost:3000/events")
	}
	if f.client, f.signer, err = options.open(); err != nil {
		return nil, fmt.Errorf("forward.%w", err)
	}
	return f, nil
}

// URL returns the service's URL, without the parts that may hold credentials.
func (f *Forwarder) URL() string { return f.url.Scheme + "://" + f.url.Host + f.url.EscapedPath() }

// Run forwards until ctx ends, lets the requests in flight finish, and commits.
func (f *Forwarder) Run(ctx context.Context, config consumer.Config) error {
	defer f.client.CloseIdleConnections()
	config.Logger, config.Monitor = f.log, &f.monitor
	err := consumer.Run(ctx, config, f.Handle)
	if record, ok := errors.AsType[*consumer.CorruptRecord](err); ok {
		return fmt.Errorf("%w; give --dead-letter-topic to get past it", record)
	}
	return err
}

// Handle is the consumer.Handler.
func (f *Forwarder) Handle(ctx context.Context, event consumer.Event) error {
	f.awaitResume(ctx)
	// A request is not abandoned at a shutdown or a rebalance, or the service
	// could still be at work on it when the next member sends the event.
	held, err := consumer.Hold(ctx)
	if err != nil {
		return err
	}
	response, err := f.post(held, &event) //nolint:bodyclose // post has closed it.
	if held.Err() == nil {
		err = f.judge(response, err)
	}
	if f.Observe != nil && response != nil {
		f.Observe(&event, err)
	}
	return cmp.Or(err, held.Err())
}

// marked returns the record's own bytes with the marks that are true put first.
func marked(event *consumer.Event) []byte {
	if !event.Stale && !event.UnknownOrder && !event.Redelivered {
		return event.Value
	}
	body := []byte{'{'}
	for _, mark := range Marks(event) {
		body = fmt.Appendf(body, `%q:true,`, mark)
	}
	_, members, _ := bytes.Cut(event.Value, []byte("{"))
	return append(body, members...)
}

// Marks names the attributes that are added to an event, each as true.
func Marks(event *consumer.Event) (names []string) {
	if event.Stale {
		names = append(names, "stale")
	}
	if event.UnknownOrder {
		names = append(names, "unknownorder")
	}
	if event.Redelivered {
		names = append(names, "redelivered")
	}
	return names
}

var traceParent = regexp.MustCompile(`^[0-9a-f-]+$`)

// post makes one request, and returns its answer with the body read.
func (f *Forwarder) post(ctx context.Context, event *consumer.Event) (*http.Response, error) {
	body := marked(event)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", schema.ContentType+"; charset=utf-8")
	request.Header.Set("User-Agent", "hookbus")
	if traceParent.MatchString(event.TraceParent) {
		request.Header.Set("Traceparent", event.TraceParent)
	}
	began := time.Now()
	f.signer.sign(request.Header, event.ID, began, body)

	response, err := f.client.Do(request)
	if err != nil {
		f.observe(0, time.Since(began))
		return nil, fmt.Errorf("the service did not answer: %w", errors.Unwrap(err)) // Its wrapper quotes the URL.
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReply) // The status is the whole answer.
	f.observe(response.StatusCode, time.Since(began))
	return response, nil
}
