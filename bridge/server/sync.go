package server

import (
	"log/slog"
	"time"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/payments"
)

// SyncOptions is what a sync process has besides the configuration. All may be left out.
type SyncOptions struct {
	// Topics are as given to --topic. Without any, it reads all that can hold payments.
	Topics         []string
	SessionTimeout time.Duration
	TakeOver       bool
}

// SyncGroup returns the name of sync's consumer group.
func SyncGroup(setup *config.Setup) string { return setup.Config.Kafka.TopicPrefix + "hookbus-sync" }

// NewSync returns a deployment's sync process. Only the topics that it reads follow a setup that changes, as dev's may.
func NewSync(current func() *config.Setup, log *slog.Logger, options SyncOptions) (*payments.Sync, error) {
	setup := current()
	c := setup.Config
	return payments.New(payments.Config{
		Options: c.Sync, Database: c.Database, Log: log,
		Topic:  payments.Topic{Topic: setup.Payments, Connection: setup.Kafka, Compression: setup.Compression, Create: c.Kafka.CreateTopics},
		Parser: payments.Parser{Endpoints: setup.Endpoints, Providers: setup.Providers},
		Group:  SyncGroup(setup), SessionTimeout: options.SessionTimeout, TakeOver: options.TakeOver,
		Read: func(cluster []string) ([]string, error) {
			existing := current().TopicsIn(cluster)
			if len(options.Topics) > 0 {
				return existing.Choose(options.Topics)
			}
			return existing.WithPayments(), nil
		},
	})
}
