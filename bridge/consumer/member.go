package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
)

const maxBackoff = 30 * time.Second

// member is this process's place in the group.
type member struct {
	Config
	handler    Handler
	connection kafka.Connection
	pool       *kafka.Pool
	memory     memory
	clusterID  string
	deadLetter *kafkago.Writer
}

func newMember(config Config, handler Handler) *member {
	m := &member{Config: config, handler: handler, connection: kafka.Connection{Brokers: config.Brokers, TLS: config.TLS, SASL: config.SASL}}
	m.pool = m.connection.Pool()
	if config.Redis != nil {
		m.memory = redisMemory{config.Redis, config.Remember}
	} else {
		m.memory = newLocalMemory()
	}
	return m
}

func (m *member) run(parent context.Context) error {
	defer m.pool.Close()
	ctx, fail := context.WithCancelCause(parent)
	defer fail(nil)
	if m.DeadLetterTopic != "" {
		client, closeClient := m.connection.Client()
		defer closeClient()
		m.deadLetter = &kafkago.Writer{
			Addr: client.Addr, Transport: client.Transport, Topic: m.DeadLetterTopic,
			Balancer: kafkago.Murmur2Balancer{}, RequiredAcks: kafkago.RequireAll, BatchSize: 1, BatchBytes: 128 << 20, MaxAttempts: 1,
		}
		defer m.deadLetter.Close()
	}

	// A group that is joined before its topics exist may never be given them.
	err := m.persist(ctx, "waiting for the topics", func() error { return m.findTopics(ctx) })
	if err == nil {
		err = m.follow(ctx, fail)
	}
	if parent.Err() != nil {
		return nil
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (m *member) findTopics(ctx context.Context) error {
	names := slices.Clone(m.Topics)
	if m.DeadLetterTopic != "" {
		names = append(names, m.DeadLetterTopic)
	}
	layout, err := m.pool.Metadata(ctx, names)
	if err != nil {
		return err
	}
	m.clusterID = layout.ClusterID
	for name, topic := range layout.Topics {
		if topic.Err != nil {
			return fmt.Errorf("%s: %w", name, topic.Err)
		}
	}
	return nil
}

// follow works through each assignment that the group gives this member.
func (m *member) follow(ctx context.Context, fail context.CancelCauseFunc) error {
	group, err := kafkago.NewConsumerGroup(kafkago.ConsumerGroupConfig{
		ID: m.Group, Brokers: m.Brokers, Dialer: m.connection.Dialer(), Topics: m.Topics,
		StartOffset: kafkago.FirstOffset, WatchPartitionChanges: true, JoinGroupBackoff: time.Second,
		SessionTimeout: m.SessionTimeout, HeartbeatInterval: min(m.SessionTimeout/4, time.Second),
	})
	if err != nil {
		return err
	}
	defer group.Close() // It waits for the partitions, and so for their last commits.
	for {
		generation, err := group.Next(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, kafkago.GroupAuthorizationFailed), errors.Is(err, kafkago.InvalidSessionTimeout), errors.Is(err, kafkago.InconsistentGroupProtocol):
			return err
		case err != nil:
			m.Logger.Warn("joining the group", "error", err)
			continue
		}
		var partitions sync.WaitGroup
		assigned, revoke := context.WithCancel(ctx)
		for topic, assignments := range generation.Assignments {
			for _, assignment := range assignments {
				p := newPartition(m, generation, kafka.TopicPartition{Topic: topic, Partition: assignment.ID})
				partitions.Go(func() {
					if err := p.run(assigned, assignment.Offset); assigned.Err() == nil {
						fail(err)
					}
				})
			}
		}
		// kafka-go rejoins once this returns. Were the generation over already it
		// would not wait, so the loop does too: two must never share a partition.
		generation.Start(func(current context.Context) {
			<-current.Done()
			revoke()
			partitions.Wait()
		})
		<-assigned.Done()
		partitions.Wait()
	}
}

// persist repeats a step that depends on Kafka or Redis until it succeeds, ctx
// ends, or Kafka refuses it for good.
func (m *member) persist(ctx context.Context, doing string, step func() error) error {
	for wait := (pause.Backoff{Next: 100 * time.Millisecond, Max: 5 * time.Second}); ; {
		err := step()
		if err == nil || ctx.Err() != nil || !kafka.Temporary(err) {
			return err
		}
		m.Logger.Warn(doing, "error", err)
		if !wait.Wait(ctx) {
			return ctx.Err()
		}
	}
}
