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
	"github.com/hookbus/hookbus/bridge/internal/admission"
	"github.com/hookbus/hookbus/bridge/internal/buffers"
	"github.com/hookbus/hookbus/schema"
)

// Prefix is where the endpoints are.
const Prefix = "/webhooks/"

// SandboxHeader is in the answer to any method but POST, where made-up events do no harm.
// Its value is SandboxDev from `hookbus dev`, and otherwise "true".
const (
	SandboxHeader = "Hookbus-Sandbox"
	SandboxDev    = "dev"
)

var errNoEndpoint = &bridge.Rejection{Reason: "unknown_endpoint", Detail: "the path is no endpoint"}

// Settings is what a reload replaces, all at once.
type Settings struct {
	Endpoints bridge.Endpoints
	// TLS is nil for plain HTTP.
	TLS *tls.Config

	proxies proxies
}

// Observer is told what the pipeline's own observer cannot see. It must not block.
type Observer interface {
	// Answered sees an authentic delivery once its answer has been written. Its
	// headers came at arrived, and the answer was due within deadline of its body.
	Answered(report *bridge.Report, arrived time.Time, deadline time.Duration)
	// Displaced sees a connection that was closed to make room for another.
	Displaced(peer net.Addr)
	// ConnectionFailed sees a connection that could not be served.
	ConnectionFailed(problem string)
}

// Receiver turns requests into deliveries.
type Receiver struct {
	// Dev leaves all checks until the body has been read, and makes every endpoint a sandbox.
	Dev bool

	pipeline *bridge.Pipeline
	limits   Limits
	observer Observer
	settings atomic.Pointer[Settings]
	draining atomic.Bool
}

// New returns a receiver with the given settings.
func New(pipeline *bridge.Pipeline, limits Limits, settings *Settings, observer Observer) *Receiver {
	r := &Receiver{pipeline: pipeline, limits: limits, observer: observer}
	r.Use(settings)
	return r
}

// Use puts new settings in force for later requests. They must keep TLS on or off.
func (r *Receiver) Use(settings *Settings) { r.settings.Store(settings) }

// Drain asks senders to close their connections after each answer. Closing idle
// ones instead would race with their next request.
func (r *Receiver) Drain() { r.draining.Store(true) }

// Server returns the HTTP server, for Listener to serve. Its /readyz asks ready.
func (r *Receiver) Server(ready func() bool) *http.Server {
	e := echo.New()
	RouteProbes(e, ready, "/") // Some load balancers probe that unless they are told otherwise.
	e.POST("/*", func(c echo.Context) error {
		r.receive(c.Response().Writer, c.Request())
		return nil
	})
	// Nothing gets 404 or a redirect, whatever its target: Yuno drops an event at the first 404.
	e.HTTPErrorHandler = func(_ error, c echo.Context) {
		if !c.Response().Committed {
			r.receive(c.Response().Writer, c.Request())
		}
	}
	return &http.Server{
		Handler:           e,
		ReadHeaderTimeout: r.limits.HeaderTimeout,
		ReadTimeout:       r.limits.BodyTimeout,
		WriteTimeout:      r.limits.BodyTimeout + 2*r.pipeline.Timeout,
		IdleTimeout:       r.limits.IdleTimeout,
		MaxHeaderBytes:    maxHeader,
		ErrorLog:          log.New(errorLog{r.observer}, "", 0),
	}
}

type errorLog struct{ Observer }

func (l errorLog) Write(line []byte) (int, error) {
	l.ConnectionFailed(strings.TrimSpace(string(line)))
	return len(line), nil
}

// Listener puts the limits on a listener, and TLS if the settings have it. It speaks
// HTTP/1.1 only, so that the limits on a connection are limits on one request.
func (r *Receiver) Listener(plain net.Listener) *admission.Listener {
	options := admission.Options{
		Connections: r.limits.connections(admission.Descriptors()), Memory: int(r.limits.InFlight),
		Wait: r.limits.BodyTimeout, HandshakeTimeout: r.limits.HeaderTimeout, Displaced: r.observer.Displaced,
		HandshakeFailed: func(peer net.Addr, err error) {
			r.observer.ConnectionFailed("TLS handshake with " + peer.String() + ": " + err.Error())
		},
	}
	if r.settings.Load().TLS != nil {
		options.TLS = &tls.Config{
			MinVersion:         tls.VersionTLS12,
			GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return r.settings.Load().TLS, nil },
		}
	}
	return admission.NewListener(plain, options)
}

func (r *Receiver) receive(w http.ResponseWriter, httpRequest *http.Request) {
	settings := r.settings.Load()
	endpoint := settings.Endpoints[endpointName(httpRequest.URL.Path)]
	if httpRequest.Method != http.MethodPost {
		if r.Dev {
			w.Header().Set(SandboxHeader, SandboxDev)
		} else if endpoint != nil && endpoint.Environment == schema.EnvironmentSandbox {
			w.Header().Set(SandboxHeader, "true")
		}
		w.Header().Set("Allow", http.MethodPost)
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	arrived, conn := time.Now(), admission.From(httpRequest)
	request := bridge.Request{Endpoint: endpoint, HTTP: httpRequest, ClientIP: settings.proxies.clientIP(httpRequest)}
	body, err := r.read(conn, w, request)
	if body != nil {
		defer body.Release()
	}

	var report *bridge.Report
	if err != nil {
		report = r.pipeline.Refuse(request, err)
	} else {
		request.Body, request.Received = body.B, time.Now()
		report = r.pipeline.Deliver(request)
	}

	conn.End(report.Authentic)
	if r.draining.Load() || conn.Crowded() {
		w.Header().Set("Connection", "close")
	}
	r.answer(w, report)
	if report.Authentic {
		w.(http.Flusher).Flush()
		r.observer.Answered(report, arrived, r.pipeline.Timeout)
	}
}

// read returns the body of a request that passes the header checks. Until it has
// returned, the connection can be displaced.
func (r *Receiver) read(conn *admission.Conn, w http.ResponseWriter, request bridge.Request) (*buffers.Buffer, error) {
	if err := conn.Begin(); err != nil {
		return nil, err
	}
	if err := r.screen(request); err != nil {
		return nil, err
	}
	body, err := readBody(conn, w, request.HTTP, int(r.limits.Body))
	if err != nil {
		w.Header().Set("Connection", "close") // Or the server would wait for the rest before it answers.
	}
	return body, err
}

// screen makes the checks that need only the headers.
func (r *Receiver) screen(request bridge.Request) error {
	switch {
	case request.Endpoint == nil:
		return errNoEndpoint
	case request.HTTP.ContentLength > int64(r.limits.Body):
		return &http.MaxBytesError{Limit: int64(r.limits.Body)}
	case r.Dev:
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
