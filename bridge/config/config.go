// Package config fills in each package's own options from flags, HOOKBUS_*
// variables and a YAML file, in that order of precedence, and checks the
// result as a whole.
package config

import (
	"time"

	"github.com/hookbus/hookbus"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/dedupe"
	"github.com/hookbus/hookbus/bridge/forward"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/kafka/kafkaconfig"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/receiver"
	"github.com/hookbus/hookbus/bridge/redis"
	"github.com/hookbus/hookbus/bridge/telemetry"
)

// Config is the whole configuration. docs/configuration.md describes each key.
type Config struct {
	receiver.Options `mapstructure:",squash"`

	Admin     Admin                    `mapstructure:"admin"`
	Kafka     Kafka                    `mapstructure:"kafka"`
	Redis     redis.Options            `mapstructure:"redis"`
	Dedupe    dedupe.Options           `mapstructure:"dedupe"`
	Forward   forward.Options          `mapstructure:"forward"`
	Database  payments.DatabaseOptions `mapstructure:"database"`
	Sync      payments.Options         `mapstructure:"sync"`
	Buffer    buffer.Options           `mapstructure:"buffer"`
	Log       telemetry.LogOptions     `mapstructure:"log"`
	Shutdown  Shutdown                 `mapstructure:"shutdown"`
	Endpoints []Endpoint               `mapstructure:"endpoints"`
	// ProviderFiles has the paths of declarations, and Providers what they add to the built-in ones.
	ProviderFiles []string      `mapstructure:"providers"`
	Providers     registry.List `mapstructure:"-" json:"-"`
	// TopicsFile is the path of a topics.yaml, and TopicsYAML its content or the built-in one.
	TopicsFile string `mapstructure:"topics"`
	TopicsYAML []byte `mapstructure:"-"`
	// StandIns is set where the endpoints are dev's, for want of any that are
	// configured. They add no topic, and the topics may name other endpoints.
	StandIns bool `mapstructure:"-"`
	// Reader is set where the configuration is for a process that takes no webhooks. Its endpoints have no credentials.
	Reader bool `mapstructure:"-"`
	// UnusedVariables names those that are set for an endpoint, but define none.
	UnusedVariables []string `mapstructure:"-"`
}

// Admin is the port of the probes, the metrics and the console.
type Admin struct {
	Listen string `mapstructure:"listen"`
	// Token turns the console on, and guards it. Probes and metrics need none.
	Token secret.Value `mapstructure:"token"`
}

// Kafka is the cluster, and how it is written to.
type Kafka struct {
	kafkaconfig.Options `mapstructure:",squash"`

	// Timeout is how long after its receipt a delivery gets 503.
	Timeout      time.Duration `mapstructure:"timeout"`
	Compression  string        `mapstructure:"compression"`
	TopicPrefix  string        `mapstructure:"topic_prefix"`
	CreateTopics bool          `mapstructure:"create_topics"`
}

// Shutdown is how the bridge stops.
type Shutdown struct {
	// Drain is how long it keeps serving after it has turned unready.
	Drain time.Duration `mapstructure:"drain"`
}

// Endpoint is a URL for one provider, and the credentials that it takes.
type Endpoint struct {
	Name     string `mapstructure:"name"`
	Provider string `mapstructure:"provider"`
	// Environment is live or sandbox, for payloads that do not say.
	Environment string `mapstructure:"environment"`
	// Capture is automatic or manual, for a provider whose events do not say.
	Capture string `mapstructure:"capture"`
	// Accounts are the user's own, at a provider that signs for all its customers with one key.
	Accounts []string `mapstructure:"accounts"`
	// API is set only for a process that asks the provider.
	API          *api.Options `mapstructure:"api"`
	auth.Options `mapstructure:",squash"`
}

// Default returns the configuration that an empty file gives.
func Default() *Config {
	return &Config{
		Options: receiver.Options{
			Listen: ":8080",
			Limits: receiver.Limits{
				Body: 512 << 10, Connections: 2048, InFlight: 64 << 20,
				HeaderTimeout: 5 * time.Second, BodyTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
			},
		},
		Admin: Admin{Listen: "127.0.0.1:9090"},
		Kafka: Kafka{
			Options: kafkaconfig.Options{Brokers: []string{"localhost:9092"}},
			Timeout: 5 * time.Second, Compression: "none", CreateTopics: true,
		},
		Redis:      redis.Options{URL: "redis://localhost:6379", Timeout: time.Second},
		Dedupe:     dedupe.Options{Window: 10 * 24 * time.Hour, Lease: 10 * time.Second},
		Forward:    forward.Options{Timeout: 15 * time.Second},
		Sync:       payments.Options{Overdue: 15 * time.Minute, Interval: 10 * time.Minute},
		Buffer:     buffer.Options{Max: 256 << 20, Rejected: 32 << 20},
		Log:        telemetry.LogOptions{Level: "info", Format: "json"},
		Shutdown:   Shutdown{Drain: 5 * time.Second},
		Providers:  registry.BuiltIn,
		TopicsYAML: hookbus.TopicsYAML,
	}
}
