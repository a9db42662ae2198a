// Package receiver is the public face of the bridge: HTTP, TLS and the limits
// that keep strangers from crowding out the providers.
package receiver

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge"
)

// Prefix is where the endpoints are.
const Prefix = "/webhooks/"

const retryAfter = "5"

var errNoEndpoint = &bridge.Rejection{Reason: "unknown_endpoint", Detail: "the path is no endpoint"}

// Site is what a reload replaces, all at once.
type Site struct {
	Endpoints bridge.Endpoints
	// TLS is nil for plain HTTP.
	TLS *tls.Config
	// ClientIP finds the sender's address.
	ClientIP echo.IPExtractor
}

// Receiver turns requests into deliveries.
type Receiver struct {
	// SkipScreen leaves all checks until the body has been read.
	SkipScreen bool

	pipeline *bridge.Pipeline
	limits   Limits
	budget   *budget
	site     atomic.Pointer[Site]
	draining atomic.Bool
}

// New returns a receiver for a site.
func New(pipeline *bridge.Pipeline, limits Limits, site *Site) *Receiver {
	r := &Receiver{pipeline: pipeline, limits: limits, budget: newBudget(int(limits.InFlight))}
	r.Use(site)
	return r
}

// Use puts a new site in force for later requests. It must keep TLS on or off.
func (r *Receiver) Use(site *Site) { r.site.Store(site) }

// Drain asks senders to close their connections after each answer. Closing idle
// ones instead would race with their next request.
func (r *Receiver) Drain() { r.draining.Store(true) }

// Server returns the HTTP server. Its connections come from Listener.
func (r *Receiver) Server(errorLog *log.Logger) *http.Server {
	e := echo.New()
	// Every POST has a route, and nothing redirects: Yuno drops an event at the first 404.
	e.POST("/*", r.receive)
	e.RouteNotFound("/*", r.receive)
	return &http.Server{
		Handler:           e,
		ReadHeaderTimeout: r.limits.HeaderTimeout,
		ReadTimeout:       r.limits.BodyTimeout,
		WriteTimeout:      r.limits.BodyTimeout + 2*r.pipeline.Timeout,
		IdleTimeout:       r.limits.IdleTimeout,
		MaxHeaderBytes:    maxHeader,
		ErrorLog:          errorLog,
	}
}

// Listener adds TLS to a listener, if the site has it. It speaks HTTP/1.1 only,
// so that the limits on a connection are limits on one request.
func (r *Receiver) Listener(plain net.Listener) net.Listener {
	if r.site.Load().TLS == nil {
		return plain
	}
	return tls.NewListener(plain, &tls.Config{
		MinVersion:         tls.VersionTLS12,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return r.site.Load().TLS, nil },
	})
}

func (r *Receiver) receive(c echo.Context) error {
	request, site := c.Request(), r.site.Load()
	if request.Method != http.MethodPost {
		c.Response().Header().Set("Allow", http.MethodPost)
		return c.NoContent(http.StatusMethodNotAllowed)
	}
	d := &bridge.Delivery{Endpoint: site.Endpoints[endpointName(request.URL.Path)], Request: request, ClientIP: site.ClientIP(request)}
	if err := r.deliver(c.Response().Writer, d); err != nil {
		d.Outcome, d.Err = bridge.OutcomeOf(err), err
		r.pipeline.Observer.Ended(d)
	}
	return r.answer(c.Response(), d)
}

// deliver returns an error for a delivery that did not reach the pipeline.
func (r *Receiver) deliver(w http.ResponseWriter, d *bridge.Delivery) error {
	if d.Endpoint == nil {
		return errNoEndpoint
	}
	if d.Request.ContentLength > int64(r.limits.Body) {
		return &http.MaxBytesError{Limit: int64(r.limits.Body)}
	}
	if err := d.Endpoint.Auth.Screen(d); err != nil && !r.SkipScreen {
		return err
	}
	body := r.budget.newBody(w)
	defer body.release()
	if err := body.read(d.Request, int(r.limits.Body)); err != nil {
		w.Header().Set("Connection", "close") // Or the server would wait for the rest before it answers.
		return err
	}
	d.Body, d.Received = body.buffer.B, time.Now()
	if r.pipeline.Deliver(d); d.Outcome == bridge.Unavailable && d.Finished[bridge.StagePublish] > 0 {
		body.buffer = nil // A write may still be reading it, so it is left to the collector.
	}
	return nil
}

func endpointName(urlPath string) string {
	rest, found := strings.CutPrefix(path.Clean(strings.ToLower(urlPath)), Prefix)
	if !found {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return name
}

var contentType = []string{"application/json"}

// answer tells a stranger nothing of why a request was refused.
func (r *Receiver) answer(response *echo.Response, d *bridge.Delivery) error {
	header := response.Header()
	header["Content-Type"] = contentType
	if r.draining.Load() {
		header.Set("Connection", "close")
	}
	var status int
	var text string
	switch d.Outcome {
	case bridge.Published, bridge.Duplicate, bridge.Quarantined:
		status, text = http.StatusOK, `{"received":true,"id":"`+d.Event.ID+`","outcome":"`+string(d.Outcome)+`"}`
	case bridge.Rejected:
		status, text = http.StatusUnauthorized, `{"received":false,"error":"unauthorized"}`
	case bridge.TooLarge:
		header.Set("Connection", "close")
		status, text = http.StatusRequestEntityTooLarge, `{"received":false,"error":"the body is over `+strconv.Itoa(int(r.limits.Body))+` bytes"}`
	default:
		header.Set("Retry-After", retryAfter)
		status, text = http.StatusServiceUnavailable, `{"received":false,"error":"temporarily unavailable"}`
	}
	response.WriteHeader(status)
	_, _ = io.WriteString(response.Writer, text) // A sender that has gone will try again.
	return nil
}
