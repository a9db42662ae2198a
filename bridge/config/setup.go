package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/receiver"
	"github.com/hookbus/hookbus/bridge/topics"
	"github.com/hookbus/hookbus/schema"
)

// Source gives the configuration, and says when it has changed.
type Source interface {
	Load() (*Config, error)
	Changed() bool
}

// Setup is a configuration that has been checked, and what follows from it. It
// is immutable.
type Setup struct {
	Config    *Config
	Kafka     kafka.Connection
	Topics    topics.Set
	Endpoints bridge.Endpoints
	Receiver  *receiver.Settings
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

// NewSetup checks a configuration, without any I/O. An error begins with the
// key at fault.
func NewSetup(c *Config) (_ *Setup, err error) {
	if err := validate(c); err != nil {
		return nil, err
	}
	s := &Setup{Config: c, Endpoints: bridge.Endpoints{}, Auth: map[string]*auth.Methods{}}
	if s.Kafka, err = c.Kafka.Connection(); err != nil {
		return nil, fmt.Errorf("kafka.%w", err)
	}
	if s.Compression.UnmarshalText([]byte(strings.ToLower(c.Kafka.Compression))) != nil {
		return nil, errors.New("kafka.compression: use none, gzip, snappy, lz4 or zstd")
	}
	if s.Topics, err = topics.Parse(c.TopicsYAML, c.Kafka.TopicPrefix, provider.BuiltIn); err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(c.TopicsFile, "kafka.topic_prefix"), err)
	}
	for i := range c.Endpoints {
		if err := s.addEndpoint(&c.Endpoints[i]); err != nil {
			return nil, fmt.Errorf("endpoints[%d].%w", i, err)
		}
	}
	s.Receiver, err = c.Settings(s.Endpoints, slices.ContainsFunc(c.Endpoints, func(e Endpoint) bool { return e.MTLS != nil }))
	return s, err
}

func validate(c *Config) error {
	for key, address := range map[string]string{"listen": c.Listen, "admin.listen": c.Admin.Listen} {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return fmt.Errorf(`%s: write %q as host:port, or as ":port" for all interfaces`, key, address)
		}
	}
	switch {
	case c.Kafka.Timeout < 10*time.Millisecond:
		return errors.New("kafka.timeout: must be at least 10ms")
	case c.Dedupe.Lease <= c.Kafka.Timeout:
		return fmt.Errorf("dedupe.lease: must outlast kafka.timeout (%s), or a retry could overtake a publish; try %s", c.Kafka.Timeout, 2*c.Kafka.Timeout)
	case c.Dedupe.Window < time.Millisecond:
		return errors.New("dedupe.window: must be above zero; 10d outlasts the providers' retries")
	}
	if err := c.Redis.Validate(); err != nil {
		return fmt.Errorf("redis.%w", err)
	}
	if err := c.Log.Validate(); err != nil {
		return fmt.Errorf("log.%w", err)
	}
	return nil
}

var endpointName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,62}$`)

func (s *Setup) addEndpoint(options *Endpoint) (err error) {
	options.Name = strings.ToLower(options.Name)
	endpoint := &bridge.Endpoint{Name: options.Name}
	if !endpointName.MatchString(endpoint.Name) {
		return errors.New("name: give a name of up to 63 letters, digits, dots, hyphens and underscores; it ends the URL")
	}
	if s.Endpoints[endpoint.Name] != nil {
		return fmt.Errorf("name: %q is taken; give each endpoint its own", endpoint.Name)
	}
	endpoint.Environment = schema.Environment(strings.ToLower(options.Environment))
	if !slices.Contains([]schema.Environment{"", schema.EnvironmentLive, schema.EnvironmentSandbox}, endpoint.Environment) {
		return fmt.Errorf("environment: use live or sandbox, not %q", options.Environment)
	}
	if endpoint.Provider, err = provider.Named(options.Provider); err != nil {
		return fmt.Errorf("provider: %w", err)
	}
	if endpoint.Families, err = s.Topics.Routes(endpoint.Provider); err != nil {
		return fmt.Errorf("provider: %w", err)
	}
	methods, err := auth.New(options.Options, endpoint.Provider.Signature)
	if err != nil {
		return err
	}
	endpoint.Auth, s.Endpoints[endpoint.Name], s.Auth[endpoint.Name] = methods, endpoint, methods
	return nil
}

// MaxRecord is the size of record that every topic must accept.
func (s *Setup) MaxRecord() int { return bridge.MaxRecord(int(s.Config.Limits.Body)) }

// Endpoint finds the endpoint with a name, or else the only one of a provider.
func (s *Setup) Endpoint(name string) (*bridge.Endpoint, Endpoint, error) {
	var names []string
	var found []Endpoint
	for _, options := range s.Config.Endpoints {
		names = append(names, options.Name)
		if strings.EqualFold(options.Name, name) {
			found = []Endpoint{options}
			break
		}
		if strings.EqualFold(options.Provider, name) {
			found = append(found, options)
		}
	}
	if len(found) != 1 {
		return nil, Endpoint{}, fmt.Errorf("%q is not one endpoint; those configured are [%s]", name, strings.Join(names, ", "))
	}
	return s.Endpoints[found[0].Name], found[0], nil
}

// ErrNoEndpoints refuses to serve a configuration that could receive nothing.
var ErrNoEndpoints = errors.New("endpoints: there are none; list them in a --config file, or set HOOKBUS_YUNO_HMAC_SECRET or HOOKBUS_PAYLEAD_HMAC_SECRET")
