package receiver

import (
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/admission"
	"github.com/hookbus/hookbus/bridge/internal/buffers"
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
	least := yamlfile.Size(4 * buffers.Size(int(l.Body)))
	switch {
	case l.Body < 1<<10 || l.Body > 64<<20:
		return errors.New("body: must be from 1KiB to 64MiB")
	case l.Connections < 1 || l.Connections > 1<<16:
		return errors.New("connections: must be from 1 to 65536")
	case l.InFlight < least:
		return fmt.Errorf("in_flight: must be at least %s for bodies of %s", least, l.Body)
	case l.HeaderTimeout <= 0:
		return errors.New("header_timeout: must be above zero")
	case l.BodyTimeout <= 0:
		return errors.New("body_timeout: must be above zero")
	case l.IdleTimeout <= 0:
		return errors.New("idle_timeout: must be above zero")
	}
	return nil
}

// Settings validates the options. An error begins with the key at fault.
func (o Options) Settings(endpoints bridge.Endpoints, askForCertificate bool) (*Settings, error) {
	if err := o.Limits.validate(); err != nil {
		return nil, fmt.Errorf("limits.%w", err)
	}
	proxies, err := auth.ParseRanges(o.TrustedProxies)
	if err != nil {
		return nil, fmt.Errorf("trusted_proxies%w", err)
	}
	settings := &Settings{Endpoints: endpoints, proxies: proxies}

	certificates, err := o.TLS.Certificates()
	switch {
	case err != nil:
		return nil, fmt.Errorf("tls.%w", err)
	case certificates != nil:
		settings.TLS = &tls.Config{MinVersion: tls.VersionTLS12, Certificates: certificates}
		if askForCertificate {
			settings.TLS.ClientAuth = tls.RequestClientCert
		}
	case askForCertificate:
		return nil, errors.New("tls: an endpoint uses mtls, so hookbus must end TLS itself; set tls.cert and tls.key")
	}
	return settings, nil
}
