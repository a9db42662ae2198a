// Package forward is the consumer library for services in any language: it
// posts each event to a URL, and a 2xx finishes the event. Order, retries, dead
// letters and commits are the library's.
package forward

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/internal/pause"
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

	url     *url.URL
	client  *http.Client
	signer  signer
	log     *slog.Logger
	monitor consumer.Monitor
	metrics *metrics
	// down is set from a failure to connect until the next connection.
	down atomic.Bool
}

// New returns a forwarder to the service at target.
func New(target string, options Options, log *slog.Logger) (_ *Forwarder, err error) {
	f := &Forwarder{log: log}
	if f.url, err = url.Parse(target); err != nil || f.url.Hostname() == "" || f.url.Scheme != "http" && f.url.Scheme != "https" {
		return nil, errors.New("give the service's whole URL, such as http://localhost:3000/events")
	}
	if f.client, f.signer, err = options.open(); err != nil {
		return nil, fmt.Errorf("forward.%w", err)
	}
	f.metrics = newMetrics(f)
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

// Handle is the consumer.Handler. It waits for as long as the service cannot be
// reached: that is no fault of the event's, and must not make it a dead letter.
func (f *Forwarder) Handle(ctx context.Context, event consumer.Event) error {
	body := marked(&event)
	for wait := (pause.Backoff{Next: 100 * time.Millisecond, Max: 2 * time.Second}); ; {
		// A request is not abandoned at a shutdown or a rebalance, or the service
		// could still be at work on it when the next member sends the event.
		connected, err := f.post(context.WithoutCancel(ctx), &event, body)
		f.noteConnection(connected, err)
		if connected {
			if f.Observe != nil {
				f.Observe(&event, err)
			}
			return err
		}
		if !wait.Wait(ctx) {
			return err
		}
	}
}

func (f *Forwarder) noteConnection(connected bool, err error) {
	switch {
	case !f.down.CompareAndSwap(connected, !connected):
	case connected:
		f.log.Info("the service is reachable again", "url", f.URL())
	default:
		f.log.Error("the service is unreachable; events wait for it", "url", f.URL(), "error", err)
	}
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

// post makes one request. It reports whether it got as far as a connection.
func (f *Forwarder) post(ctx context.Context, event *consumer.Event, body []byte) (connected bool, err error) {
	var gotConn atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { gotConn.Store(false) }, // After an idle connection turned out to be closed.
		GotConn: func(httptrace.GotConnInfo) { gotConn.Store(true) },
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.url.String(), bytes.NewReader(body))
	if err != nil {
		return false, err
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
		f.metrics.observe(0, time.Since(began))
		return gotConn.Load(), fmt.Errorf("the service did not answer: %w", errors.Unwrap(err)) // Its wrapper quotes the URL.
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReply) // The status is the whole answer.
	f.metrics.observe(response.StatusCode, time.Since(began))
	return true, refusal(response)
}

// refusal is nil for a 2xx. It quotes nothing of the reply, which could put
// payment data in the log.
func refusal(response *http.Response) error {
	if response.StatusCode/100 == 2 {
		return nil
	}
	err := fmt.Errorf("the service answered %d", response.StatusCode)
	if response.StatusCode/100 == 3 {
		err = fmt.Errorf("%w, and redirects are not followed", err)
	}
	if delay := apiclient.RetryAfter(response.Header); delay > 0 {
		return consumer.RetryAfter(err, delay)
	}
	return err
}
