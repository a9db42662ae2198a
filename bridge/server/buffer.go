package server

import (
	"context"
	"fmt"
	"time"

	"github.com/hookbus/hookbus/bridge/redis"

	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
)

// askKafkaFor is short, as the buffer is mostly looked at while Kafka is down.
const askKafkaFor = 2 * time.Second

// bufferOwner is the deployment, with the cluster that a plan was made on. That
// is left open without a plan, or while the quarantine, which names it, is missing.
func bufferOwner(setup *config.Setup, plan *admin.Plan) buffer.Owner {
	c := setup.Config
	owner := buffer.Owner{TopicPrefix: c.Kafka.TopicPrefix, Namespace: c.Dedupe.Namespace, Brokers: buffer.BrokerList(c.Kafka.Brokers)}
	if plan != nil {
		if quarantine, exists := plan.Actual[setup.Topics.Quarantine()]; exists {
			owner.Cluster = buffer.ClusterName(plan.ClusterID, quarantine.ID)
		}
	}
	return owner
}

func newBuffer(setup *config.Setup, client buffer.Client, plan *admin.Plan) *buffer.Buffer {
	timeouts := buffer.Timeouts{Kafka: setup.Config.Kafka.Timeout, Redis: setup.Config.Redis.Timeout}
	return buffer.New(client, bufferOwner(setup, plan), timeouts, setup.Buffer)
}

// Buffer is the deployment's buffer in one Redis, as a command sees it.
type Buffer struct {
	*buffer.Buffer
	// Close releases the connections.
	Close func() error
}

// OpenBuffer asks Kafka which cluster it is. Without an answer, the buffer goes by
// what the replicas have found at the same addresses.
func OpenBuffer(ctx context.Context, setup *config.Setup, options redis.Options) (Buffer, error) {
	client, err := options.Client()
	if err != nil {
		return Buffer{}, err
	}
	return Buffer{newBuffer(setup, buffer.Fixed(client), askKafka(ctx, setup)), client.Close}, nil
}

// askKafka returns nil if Kafka does not answer.
func askKafka(ctx context.Context, setup *config.Setup) *admin.Plan {
	ctx, cancel := context.WithTimeout(ctx, askKafkaFor)
	defer cancel()
	cluster, err := admin.Open(setup.Kafka, kafka.CommandID)
	if err != nil {
		return nil
	}
	defer cluster.Close()
	plan, _ := cluster.Plan(ctx, setup.Topics, setup.MaxRecord())
	return plan
}

// identify tells the buffer where the brokers lead. It keeps what it knew while a plan does not say.
func (s *Server) identify(setup *config.Setup, plan *admin.Plan) {
	if owner := bufferOwner(setup, plan); owner.Cluster != "" {
		s.buffer.SetOwner(owner)
	}
}

// reconnectRedis puts new settings in force. If they are another server's, the buffer
// keeps a connection to the old one, to publish what is left there.
func (s *Server) reconnectRedis(old, next redis.Options) error {
	if old.Address() != next.Address() {
		client, err := old.Client()
		if err != nil {
			return fmt.Errorf("redis: %w", err)
		}
		s.buffer.LeaveRedis(client, old.Address())
	}
	return s.redis.Reconnect(next)
}
