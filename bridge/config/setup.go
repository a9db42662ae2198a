package config

import (
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/receiver"
	"github.com/hookbus/hookbus/bridge/topics"
)

// Source gives the configuration, and says when it has changed.
type Source interface {
	Load() (*Config, error)
	Changed() bool
}

// Setup is a configuration that has been checked, and what follows from it. It
// is immutable.
type Setup struct {
	Config *Config
	Kafka  kafka.Connection
	// Providers lists those that an endpoint may name.
	Providers registry.List
	topics.Declared
	Endpoints bridge.Endpoints
	Receiver  *receiver.Settings
	Buffer    *buffer.Settings
	// Auth has each endpoint's methods, by name.
	Auth        map[string]*auth.Methods
	Compression kafkago.Compression
}

// Load reads and checks a configuration.
func Load(source Source) (*Setup, error) {
	c, err := source.Load()
	if err != nil {
		return nil, err
	}
	return NewSetup(c)
}

// NewSetup checks a configuration, without any I/O. The error joins all the
// mistakes, each with its key.
func NewSetup(c *Config) (*Setup, error) {
	s := &Setup{Config: c, Providers: c.Providers, Endpoints: bridge.Endpoints{}, Auth: map[string]*auth.Methods{}}
	if err := errors.Join(
		checkAddress("listen", c.Listen),
		checkAddress("admin.listen", c.Admin.Listen),
		s.prepareKafka(),
		mistake.At("redis", c.Redis.Validate()),
		checkDedupe(c),
		mistake.At("forward", c.Forward.Validate()),
		mistake.At("database", c.Database.Validate()),
		mistake.At("sync", c.Sync.Validate()),
		mistake.At("log", c.Log.Validate()),
		s.prepareEndpoints(),
		s.prepareReceiver(),
		s.prepareBuffer(),
	); err != nil {
		return nil, err
	}
	return s, nil
}

func checkAddress(key, address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return mistake.New(key, `write %q as host:port, or as ":port" for all interfaces`, address)
	}
	return nil
}

func checkDedupe(c *Config) (err error) {
	if c.Dedupe.Lease <= c.Kafka.Timeout {
		err = mistake.New("dedupe.lease", "must outlast kafka.timeout (%s), or a retry could overtake a publish; try %s", c.Kafka.Timeout, 2*c.Kafka.Timeout)
	}
	if c.Dedupe.Window < time.Millisecond {
		err = errors.Join(err, mistake.New("dedupe.window", "must be above zero; 10d outlasts the providers' retries"))
	}
	return err
}

func (s *Setup) prepareKafka() (err error) {
	options := s.Config.Kafka
	s.Kafka, err = options.Connection()
	if options.Timeout < 10*time.Millisecond {
		err = errors.Join(err, mistake.New("timeout", "must be at least 10ms"))
	}
	if s.Compression.UnmarshalText([]byte(strings.ToLower(options.Compression))) != nil {
		err = errors.Join(err, mistake.New("compression", "use none, gzip, snappy, lz4 or zstd"))
	}
	if s.Compression != 0 && s.Compression != kafkago.Gzip && strings.Contains(strings.ToLower(strings.Join(options.Brokers, "")), ".servicebus.") {
		err = errors.Join(err, mistake.New("compression", "Azure Event Hubs takes only gzip, on its Premium and Dedicated tiers; use that or none"))
	}
	return mistake.At("kafka", err)
}

func (s *Setup) prepareReceiver() (err error) {
	s.Receiver, err = s.Config.Settings(s.Endpoints, slices.ContainsFunc(s.Config.Endpoints, func(e Endpoint) bool { return e.MTLS != nil }))
	return err
}

// MaxRecord is the size of record that every topic must accept.
func (s *Setup) MaxRecord() int { return bridge.MaxRecord(int(s.Config.Limits.Body)) }
