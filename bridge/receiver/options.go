package receiver

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/buffers"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
)

// maxHeader leaves room for a large bearer token.
const maxHeader = 16 << 10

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
	// InFlight bounds all bodies in memory together. Half may be waiting for
	// Kafka, so that there is always room to read and log what must be refused.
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
func (l Limits) Heap() int64 { return 2*int64(l.InFlight) + 48<<20 }

func (l Limits) validate() error {
	least := yamlfile.Size(4 * buffers.Size(int(l.Body)))
	switch {
	case l.Body < 1<<10 || l.Body > 64<<20:
		return errors.New("body: must be from 1KiB to 64MiB")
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
	settings := &Settings{Endpoints: endpoints, ClientIP: echo.ExtractIPDirect()}

	proxies, err := auth.ParseRanges(o.TrustedProxies)
	if err != nil {
		return nil, fmt.Errorf("trusted_proxies%w", err)
	}
	if len(proxies) > 0 {
		// Left to itself, Echo believes every private address.
		trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
		for _, proxy := range proxies {
			trust = append(trust, echo.TrustIPRange(&net.IPNet{IP: proxy.Addr().AsSlice(), Mask: net.CIDRMask(proxy.Bits(), proxy.Addr().BitLen())}))
		}
		settings.ClientIP = echo.ExtractIPFromXFFHeader(trust...)
	}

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
