package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/topics"
)

// ErrUnsafe is wrapped by the error for topics that are missing or could lose events.
var ErrUnsafe = errors.New("the topics are not safe to publish to")

// Ensure creates the missing topics, if it may, and checks them all. It never
// alters one. The plan that it returns has only harmless drift left.
func (c *Cluster) Ensure(ctx context.Context, declared topics.Set, maxRecord int, create bool) (*Plan, error) {
	plan, err := c.Plan(ctx, declared, maxRecord)
	if err == nil && create {
		plan, err = c.Apply(ctx, plan, Create)
	}
	if err != nil {
		return nil, err
	}
	var faults []error
	for _, drift := range plan.Drift {
		if drift.Risk != "" || drift.Action == Create {
			faults = append(faults, errors.New(drift.String()))
		}
	}
	if len(faults) > 0 {
		return nil, fmt.Errorf("%w:\n%w", ErrUnsafe, errors.Join(faults...))
	}
	return plan, nil
}

// Apply mends the drift that calls for one of the given actions, and returns
// what is left once the cluster shows the changes.
func (c *Cluster) Apply(ctx context.Context, plan *Plan, actions ...Action) (*Plan, error) {
	chosen := func(d Drift) bool { return slices.Contains(actions, d.Action) }
	if !slices.ContainsFunc(plan.Drift, chosen) {
		return plan, nil
	}
	var missing topics.Set
	for _, drift := range plan.Drift {
		var err error
		switch {
		case !chosen(drift):
		case drift.Action == Create:
			missing = append(missing, plan.declared[slices.Index(plan.declared.Names(), drift.Topic)])
		case drift.Action == Alter, drift.Action == ShortenRetention:
			err = c.alter(ctx, drift)
		case drift.Action == AddPartitions:
			err = c.addPartitions(ctx, drift)
		}
		if err != nil {
			return nil, fmt.Errorf("setting %s of %s: %w", drift.Setting, drift.Topic, err)
		}
	}
	if err := c.create(ctx, plan, missing); err != nil {
		return nil, err
	}

	var left *Plan
	err := kafka.Retry(ctx, func() (err error) {
		if left, err = c.Plan(ctx, plan.declared, plan.maxRecord); err == nil && slices.ContainsFunc(left.Drift, chosen) {
			return errors.New("the changes were accepted, but the brokers do not show them yet")
		}
		return err
	})
	return left, err
}

// create asks for the declared replication even where only one broker is up:
// Kafka grants it if the others are merely down.
func (c *Cluster) create(ctx context.Context, plan *Plan, missing topics.Set) error {
	if len(missing) == 0 {
		return nil
	}
	request := new(kafkago.CreateTopicsRequest)
	for _, topic := range missing {
		config := kafkago.TopicConfig{Topic: topic.Name, NumPartitions: topic.Partitions, ReplicationFactor: topic.Replication}
		for _, s := range topicSettings(topic.Settings, plan.maxRecord) {
			config.ConfigEntries = append(config.ConfigEntries, kafkago.ConfigEntry{ConfigName: s.name, ConfigValue: s.value})
		}
		request.Topics = append(request.Topics, config)
	}
	reply, err := c.old.CreateTopics(ctx, request)
	if err != nil {
		return fmt.Errorf("creating topics: %w", err)
	}
	var again topics.Set
	for _, topic := range missing {
		switch err := reply.Errors[topic.Name]; {
		case err == nil, errors.Is(err, kafkago.TopicAlreadyExists): // Another replica was first.
		case errors.Is(err, kafkago.InvalidReplicationFactor) && plan.SingleBroker && topic.Replication > 1:
			topic.Replication, topic.MinInSync = 1, 1
			again = append(again, topic)
		case errors.Is(err, kafkago.InvalidReplicationFactor):
			return fmt.Errorf("creating %s: add brokers, or lower replication in topics.yaml: %w", topic.Name, err)
		case errors.Is(err, kafkago.TopicAuthorizationFailed), errors.Is(err, kafkago.ClusterAuthorizationFailed):
			return fmt.Errorf("creating %s: grant this Kafka user Create, or run `hookbus topics apply` as one who has it: %w", topic.Name, err)
		default:
			return fmt.Errorf("creating %s: %w", topic.Name, err)
		}
	}
	return c.create(ctx, plan, again)
}

func (c *Cluster) alter(ctx context.Context, drift Drift) error {
	reply, err := c.old.IncrementalAlterConfigs(ctx, &kafkago.IncrementalAlterConfigsRequest{
		Resources: []kafkago.IncrementalAlterConfigsRequestResource{{
			ResourceType: kafkago.ResourceTypeTopic, ResourceName: drift.Topic,
			Configs: []kafkago.IncrementalAlterConfigsRequestConfig{{Name: drift.Setting, Value: drift.Want, ConfigOperation: kafkago.ConfigOperationSet}},
		}},
	})
	if err != nil {
		return err
	}
	for _, resource := range reply.Resources {
		err = errors.Join(err, resource.Error)
	}
	return err
}

func (c *Cluster) addPartitions(ctx context.Context, drift Drift) error {
	reply, err := c.old.CreatePartitions(ctx, &kafkago.CreatePartitionsRequest{
		Topics: []kafkago.TopicPartitionsConfig{{Name: drift.Topic, Count: int32(number(drift.Want))}},
	})
	if err != nil {
		return err
	}
	return reply.Errors[drift.Topic]
}
