// Package receiver is the public face of the bridge: HTTP, TLS and the limits
// that keep unauthenticated clients from crowding out the providers.
package receiver

import (
	"crypto/tls"
	"log"
	"net"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge"
)

// Prefix is where the endpoints are.
const Prefix = "/webhooks/"

var errNoEndpoint = &bridge.Rejection{Reason: "unknown_endpoint", Detail: "the path is no endpoint"}

// Settings is what a reload replaces, all at once.
type Settings struct {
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
	settings atomic.Pointer[Settings]
	draining atomic.Bool
}

// New returns a receiver with the given settings.
func New(pipeline *bridge.Pipeline, limits Limits, settings *Settings) *Receiver {
	r := &Receiver{pipeline: pipeline, limits: limits, budget: newBudget(int(limits.InFlight))}
	r.Use(settings)
	return r
}

// Use puts new settings in force for later requests. They must keep TLS on or off.
func (r *Receiver) Use(settings *Settings) { r.settings.Store(settings) }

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

// Listener adds TLS to a listener, if the settings have it. It speaks HTTP/1.1 only,
// so that the limits on a connection are limits on one request.
func (r *Receiver) Listener(plain net.Listener) net.Listener {
	if r.settings.Load().TLS == nil {
		return plain
	}
	return tls.NewListener(plain, &tls.Config{
		MinVersion:         tls.VersionTLS12,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return r.settings.Load().TLS, nil },
	})
}

func (r *Receiver) receive(c echo.Context) error {
	request, settings := c.Request(), r.settings.Load()
	if request.Method != http.MethodPost {
		c.Response().Header().Set("Allow", http.MethodPost)
		return c.NoContent(http.StatusMethodNotAllowed)
	}
	body := r.budget.newBody(c.Response().Writer)
	defer body.release()
	report := r.deliver(bridge.Request{Endpoint: settings.Endpoints[endpointName(request.URL.Path)], HTTP: request, ClientIP: settings.ClientIP(request)}, body)
	r.answer(c.Response(), &report)
	return nil
}

func (r *Receiver) deliver(request bridge.Request, body *body) bridge.Report {
	if err := r.screen(request); err != nil {
		return r.pipeline.Refuse(request, err)
	}
	if err := body.read(request.HTTP, int(r.limits.Body)); err != nil {
		body.writer.Header().Set("Connection", "close") // Or the server would wait for the rest before it answers.
		return r.pipeline.Refuse(request, err)
	}
	request.Body, request.Received = body.buffer.B, time.Now()
	return r.pipeline.Deliver(request)
}

// screen makes the checks that need only the headers.
func (r *Receiver) screen(request bridge.Request) error {
	switch {
	case request.Endpoint == nil:
		return errNoEndpoint
	case request.HTTP.ContentLength > int64(r.limits.Body):
		return &http.MaxBytesError{Limit: int64(r.limits.Body)}
	case r.SkipScreen:
		return nil
	}
	return request.Endpoint.Auth.Screen(request)
}

func endpointName(urlPath string) string {
	rest, found := strings.CutPrefix(path.Clean(strings.ToLower(urlPath)), Prefix)
	if !found {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return name
}
