package app

import (
	"fmt"
	"net"

	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/bus"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/embedded"
	"github.com/hookbus/hookbus/bridge/secret"
	"github.com/hookbus/hookbus/bridge/tlsconfig"
)

// DevSecret signs for `hookbus dev` and its clients when no endpoint is
// configured. It is public, so `serve` never falls back to it.
const DevSecret = "hookbus-dev-secret-not-for-production"

// WithDevEndpoints gives a configuration that has no endpoint one for each provider.
func WithDevEndpoints(c *config.Config) *config.Config {
	if len(c.Endpoints) > 0 {
		return c
	}
	for _, provider := range Providers {
		c.Endpoints = append(c.Endpoints, config.Endpoint{
			Name: provider.Name, Provider: provider.Name,
			Options: auth.Options{HMAC: &auth.HMAC{Secrets: []secret.Value{DevSecret}}},
		})
	}
	return c
}

// DevSource is a configuration moved onto embedded servers and loopback, so
// that a production file can be tried without reaching production.
type DevSource struct {
	Source
	Servers *embedded.Servers
}

// Load implements Source.
func (d DevSource) Load() (*config.Config, error) {
	c, err := d.Source.Load()
	if err != nil {
		return nil, err
	}
	if c.Listen, err = Loopback(c.Listen); err != nil {
		return nil, fmt.Errorf("listen: %w", err)
	}
	if c.Admin.Listen, err = Loopback(c.Admin.Listen); err != nil {
		return nil, fmt.Errorf("admin.listen: %w", err)
	}
	c.Kafka.Options, c.Kafka.CreateTopics = bus.Options{Brokers: d.Servers.Brokers()}, true
	c.Redis = config.Default().Redis
	c.Redis.URL = secret.Value(d.Servers.RedisURL())
	c.Shutdown.Drain = 0
	return WithDevEndpoints(c), nil
}

// Loopback narrows an address that stands for all interfaces to 127.0.0.1, and
// refuses one on another interface.
func Loopback(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	switch {
	case err != nil:
		return "", fmt.Errorf("write %q as host:port", address)
	case host == "" || net.ParseIP(host).IsUnspecified():
		return net.JoinHostPort("127.0.0.1", port), nil
	case !tlsconfig.IsLoopback(address):
		return "", fmt.Errorf("dev listens on loopback only; use 127.0.0.1:%s and a tunnel", port)
	}
	return address, nil
}
