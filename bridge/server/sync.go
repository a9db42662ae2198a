package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/console/activity"
	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/reconcile"
	"github.com/hookbus/hookbus/bridge/redis"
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

// Sync is a `hookbus sync` process: the tables, and the asking of the providers.
type Sync struct {
	*payments.Sync
	setup  *config.Setup
	redis  *redis.Connection
	asking *reconcile.Service
	// outdated is set where the configuration has changed to one that cannot be read.
	outdated error
}

// NewSync returns a deployment's sync process. Only the topics that it reads follow a setup that changes, as dev's may.
func NewSync(current func() *config.Setup, log *slog.Logger, options SyncOptions) (*Sync, error) {
	setup := current()
	c := setup.Config
	connection, err := c.Redis.Open()
	if err != nil {
		return nil, err
	}
	folding, err := payments.New(payments.Config{
		Options: c.Sync, Database: c.Database, Log: log,
		Topic:  payments.Topic{Topic: setup.Payments, Connection: setup.Kafka, Compression: setup.Compression, Create: c.Kafka.CreateTopics},
		Parser: payments.Parser{Endpoints: setup.Endpoints, Providers: setup.Providers},
		Group:  SyncGroup(setup), SessionTimeout: options.SessionTimeout, TakeOver: options.TakeOver,
		Read: func(cluster []string) ([]string, error) {
			if len(options.Topics) > 0 {
				return current().TopicsIn(cluster).Choose(options.Topics)
			}
			return SyncTopics(current(), cluster), nil
		},
	})
	if err != nil {
		return nil, errors.Join(err, connection.Close())
	}
	asking := reconcile.NewService(c.Sync, setup.Endpoints, folding.Tables(), Gates(setup, connection), log)
	return &Sync{Sync: folding, setup: setup, redis: connection, asking: asking}, nil
}

// SyncTopics returns those of a cluster's that sync reads by default: all that can hold a payment, or a cause to fetch a resource.
func SyncTopics(setup *config.Setup, cluster []string) []string {
	topics := setup.TopicsIn(cluster).WithPayments()
	for _, endpoint := range setup.Endpoints {
		if endpoint.API != nil && (endpoint.Provider.API.Resources || endpoint.Provider.API.Hints != nil) {
			topics = append(topics, slices.DeleteFunc(endpoint.Topics(), func(topic string) bool { return !slices.Contains(cluster, topic) })...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(topics)))
}

// Gates gives each endpoint the gate that all of a deployment's processes share.
func Gates(setup *config.Setup, connection *redis.Connection) func(*bridge.Endpoint) apiclient.Gate {
	return func(endpoint *bridge.Endpoint) apiclient.Gate {
		return reconcile.NewGate(connection, setup.Config.Dedupe.Namespace+":"+setup.Config.Kafka.TopicPrefix, endpoint)
	}
}

// Admin returns the server of the probes and metrics.
func (s *Sync) Admin() *http.Server { return s.Sync.Admin(s.asking.Collect) }

// Run works until ctx ends. Nothing that a provider does can make it fail.
func (s *Sync) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var asking sync.WaitGroup
	defer asking.Wait()
	defer stop()
	asking.Go(func() {
		select {
		case <-ctx.Done():
		case <-s.Prepared():
			board := activity.NewBoard(s.redis.Client(), s.setup.Config.Dedupe.Namespace, s.setup.Topics.Quarantine(), s.setup.Kafka.Brokers)
			s.asking.Run(ctx, board.OfSync(), func(ctx context.Context) (*bridge.Pipeline, func(), error) {
				if s.outdated != nil { // The bridge may have taken it, and route or redact differently by now.
					return nil, nil, s.outdated
				}
				return StartPipeline(ctx, s.setup)
			})
		}
	})
	return s.Sync.Run(ctx)
}

// Close releases the connections.
func (s *Sync) Close() {
	s.Sync.Close()
	_ = s.redis.Close() // It holds nothing.
}
