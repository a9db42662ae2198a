// Package dev is what `hookbus dev` adds to the bridge: a configuration for
// embedded servers on loopback, the capture of deliveries, and a way for
// clients to recognise it.
package dev

import (
	"fmt"
	"net"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dev/embedded"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/kafka/kafkaconfig"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/topics"
)

// WithEndpoints gives a configuration that has no endpoint one each for Yuno and
// Paylead, as far as its topics have a place for their events.
func WithEndpoints(c *config.Config) *config.Config {
	if len(c.Endpoints) > 0 {
		return c
	}
	declared, err := topics.Parse(c.TopicsYAML, "", c.Providers)
	if err != nil {
		return c // NewSetup reports it.
	}
	c.StandIns = true
	for _, p := range registry.Native {
		if _, err := declared.Topics.Routes(&bridge.Endpoint{Name: p.Name, Provider: p}); err != nil {
			continue
		}
		c.Endpoints = append(c.Endpoints, config.Endpoint{
			Name: p.Name, Provider: p.Name,
			Options: auth.Options{HMAC: &auth.HMAC{Secrets: []secret.Value{config.DevSecret}}},
		})
	}
	return c
}

// Setup is WithEndpoints, for a command that has found that it is talking to dev.
func Setup(setup *config.Setup) (*config.Setup, error) {
	return config.NewSetup(WithEndpoints(setup.Config))
}

// Source is a configuration moved onto embedded servers and loopback, so
// that a production file can be tried without reaching production.
type Source struct {
	config.Source
	Servers *embedded.Servers
	// Database is the absolute path of the SQLite file.
	Database string
}

// Load implements config.Source.
func (d Source) Load() (*config.Config, error) {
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
	c.Kafka.Options, c.Kafka.CreateTopics = kafkaconfig.Options{Brokers: d.Servers.Brokers()}, true
	c.Redis = config.Default().Redis
	c.Redis.URL = secret.Value(d.Servers.RedisURL())
	c.Database = payments.SQLite(d.Database)
	c.Shutdown.Drain = 0
	return WithEndpoints(c), nil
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
