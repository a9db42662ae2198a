package receiver

import (
	"crypto/tls"
	"errors"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/admission"
	"github.com/hookbus/hookbus/bridge/internal/buffers"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
)

const (
	// maxHeader leaves room for a large bearer token.
	maxHeader = 16 << 10
	// otherDescriptors are kept for the admin port, Kafka, Redis and files.
	otherDescriptors = 384
	// connectionMemory is what a connection may take besides limits.in_flight:
	// its goroutine and buffers, and its allowances.
	connectionMemory = 16<<10 + admission.HeaderAllowance + bodyAllowance
)

// Options configures the public listener.
type Options struct {
	Listen string            `mapstructure:"listen"`
	TLS    tlsconfig.KeyPair `mapstructure:"tls"`
	// TrustedProxies lists the peers whose X-Forwarded-For is believed.
	TrustedProxies []string `mapstructure:"trusted_proxies"`
	Limits         Limits   `mapstructure:"limits"`
}

// Limits bounds what senders can make the bridge hold, and for how long.
type Limits struct {
	Body yamlfile.Size `mapstructure:"body"`
	// Connections bounds those that are open, if the limit on descriptors is not lower.
	Connections int `mapstructure:"connections"`
	// InFlight bounds all large bodies and headers in memory together. Half may be waiting
	// for Kafka, so that there is always room to read and log what must be refused.
	InFlight      yamlfile.Size `mapstructure:"in_flight"`
	HeaderTimeout time.Duration `mapstructure:"header_timeout"`
	// BodyTimeout counts from the request's first byte.
	BodyTimeout time.Duration `mapstructure:"body_timeout"`
	// IdleTimeout should outlast a load balancer's, or the two race to close.
	IdleTimeout time.Duration `mapstructure:"idle_timeout"`
}

// MaxWaiting is the share of InFlight that may wait for Redis and Kafka.
func (l Limits) MaxWaiting() int64 { return int64(l.InFlight) / 2 }

// Heap is the size at which the garbage collector should work harder. Left
// alone, it lets a flood's garbage double all that the limits hold.
func (l Limits) Heap() int64 {
	return int64(l.InFlight) + l.MaxWaiting() + int64(l.Connections)*connectionMemory + 16<<20
}

// connections returns how many may be open in a process that has so many descriptors.
func (l Limits) connections(descriptors int) int {
	return min(l.Connections, max(descriptors-otherDescriptors, descriptors/2))
}

func (l Limits) validate() error {
	var mistakes []error
	require := func(met bool, key, format string, args ...any) {
		if !met {
			mistakes = append(mistakes, mistake.New("limits."+key, format, args...))
		}
	}
	require(l.Body >= 1<<10 && l.Body <= 64<<20, "body", "must be from 1KiB to 64MiB")
	if mistakes == nil {
		least := yamlfile.Size(4 * buffers.Size(int(l.Body)))
		require(l.InFlight >= least, "in_flight", "must be at least %s for bodies of %s", least, l.Body)
	}
	require(l.Connections >= 1 && l.Connections <= 1<<16, "connections", "must be from 1 to 65536")
	require(l.HeaderTimeout > 0, "header_timeout", "must be above zero")
	require(l.BodyTimeout > 0, "body_timeout", "must be above zero")
	require(l.IdleTimeout > 0, "idle_timeout", "must be above zero")
	return errors.Join(mistakes...)
}

// Settings validates the options. The error joins all the mistakes, each with its key.
func (o Options) Settings(endpoints bridge.Endpoints, askForCertificate bool) (*Settings, error) {
	proxies, badProxies := auth.ParseRanges(o.TrustedProxies)
	server, badTLS := o.serverTLS(askForCertificate)
	if err := errors.Join(o.Limits.validate(), mistake.At("trusted_proxies", badProxies), badTLS); err != nil {
		return nil, err
	}
	return &Settings{Endpoints: endpoints, TLS: server, proxies: proxies}, nil
}

// serverTLS returns nil where the listener serves plain HTTP.
func (o Options) serverTLS(askForCertificate bool) (server *tls.Config, err error) {
	certificates, err := o.TLS.Certificates()
	switch {
	case err != nil:
		return nil, mistake.At("tls", err)
	case certificates != nil:
		server = &tls.Config{MinVersion: tls.VersionTLS12, Certificates: certificates}
		if askForCertificate {
			server.ClientAuth = tls.RequestClientCert
		}
	case askForCertificate:
		return nil, mistake.New("tls", "an endpoint uses mtls, so hookbus must end TLS itself; set tls.cert and tls.key")
	}
	return server, nil
}
