package admin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/topics"
)

const replication = "replication"

// Plan compares a cluster with the declared topics.
type Plan struct {
	ClusterID string `json:"-"`
	// Brokers is the size of the cluster, with those that are down but hold a
	// replica. It is 0 for a service that does not show its replicas.
	Brokers int `json:"brokers"`
	// SingleBroker is set where one replica has to do.
	SingleBroker bool    `json:"single_broker"`
	Drift        []Drift `json:"drift"`
	// Unreadable lists the topics whose settings this user may not read.
	Unreadable []string `json:"unreadable,omitempty"`
	// Unreported has, by topic, what bears on durability but the cluster does not tell.
	Unreported map[string][]string `json:"unreported,omitempty"`
	// Actual has each topic that exists.
	Actual map[string]Actual `json:"-"`

	declared  topics.Set
	maxRecord int
}

// Actual is what a topic has. A field that could not be read is zero.
type Actual struct {
	ID                                 string
	Partitions, Replication, MinInSync int
	// Retention is below zero for ever.
	Retention time.Duration
}

// Plan reads the topics. maxRecord is the size that each must accept.
func (c *Cluster) Plan(ctx context.Context, declared topics.Set, maxRecord int) (*Plan, error) {
	metadata, err := kafka.MetadataRequest(declared.Names()).RequestWith(ctx, c.client)
	if err == nil && len(metadata.Brokers) == 0 { // It is still starting.
		err = kerr.BrokerNotAvailable
	}
	if err != nil {
		return nil, fmt.Errorf("reading Kafka's metadata: %w", err)
	}
	plan := &Plan{
		ClusterID: kafka.Text(metadata.ClusterID), Brokers: countBrokers(metadata), Drift: []Drift{},
		Unreported: map[string][]string{}, Actual: map[string]Actual{}, declared: declared, maxRecord: maxRecord,
	}
	plan.SingleBroker = plan.Brokers == 1

	found := map[string]kmsg.MetadataResponseTopic{}
	for _, topic := range metadata.Topics {
		found[kafka.Text(topic.Topic)] = topic
	}
	var existing topics.Set
	for _, topic := range declared {
		switch err := kerr.ErrorForCode(found[topic.Name].ErrorCode); {
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			plan.Drift = append(plan.Drift, Drift{Topic: topic.Name, Action: Create})
		case errors.Is(err, kerr.TopicAuthorizationFailed):
			plan.Drift = append(plan.Drift, Drift{Topic: topic.Name, Action: Grant})
		case err != nil:
			return nil, fmt.Errorf("%s: %w", topic.Name, err)
		case len(found[topic.Name].Partitions) == 0:
			return nil, fmt.Errorf("%s: %w", topic.Name, kerr.LeaderNotAvailable)
		default:
			existing = append(existing, topic)
		}
	}
	settings, err := c.describe(ctx, existing)
	if err != nil {
		return nil, err
	}
	for _, topic := range existing {
		plan.compare(topic, found[topic.Name], settings[topic.Name])
	}
	return plan, nil
}

func countBrokers(metadata *kmsg.MetadataResponse) int {
	var ids []int32
	for _, broker := range metadata.Brokers {
		ids = append(ids, broker.NodeID)
	}
	for _, topic := range metadata.Topics {
		for _, partition := range topic.Partitions {
			if len(partition.Replicas) == 0 && partition.ErrorCode == 0 {
				return 0
			}
			ids = append(ids, partition.Replicas...)
		}
	}
	slices.Sort(ids)
	return len(slices.Compact(ids))
}

// describe returns each topic's settings. A topic whose settings are forbidden is
// left out, and one whose settings the service does not offer has none.
func (c *Cluster) describe(ctx context.Context, existing topics.Set) (map[string]map[string]string, error) {
	settings := map[string]map[string]string{}
	if len(existing) == 0 {
		return settings, nil
	}
	request := kmsg.NewPtrDescribeConfigsRequest() // kadm's would fail for all topics if one is forbidden.
	for _, topic := range existing {
		request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic.Name})
	}
	reply, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return nil, fmt.Errorf("reading the topics' settings: %w", err)
	}
	for _, topic := range reply.Resources {
		switch err := kerr.ErrorForCode(topic.ErrorCode); {
		case errors.Is(err, kerr.TopicAuthorizationFailed):
			continue
		case err != nil && !errors.Is(err, kerr.InvalidRequest) && !errors.Is(err, kerr.UnsupportedVersion):
			return nil, fmt.Errorf("reading the settings of %s: %w", topic.ResourceName, err)
		}
		settings[topic.ResourceName] = map[string]string{}
		for _, entry := range topic.Configs {
			if entry.Value != nil {
				settings[topic.ResourceName][entry.Name] = *entry.Value
			}
		}
	}
	return settings, nil
}

func (p *Plan) compare(topic topics.Topic, metadata kmsg.MetadataResponseTopic, have map[string]string) {
	actual := Actual{
		ID: kafka.TopicID(metadata.TopicID).String(), Partitions: len(metadata.Partitions), Replication: math.MaxInt,
		Retention: time.Duration(min(number(have[retention]), math.MaxInt64/1_000_000)) * time.Millisecond,
	}
	for _, partition := range metadata.Partitions {
		actual.Replication = min(actual.Replication, len(partition.Replicas))
	}
	if actual.Replication > 0 {
		actual.MinInSync = int(number(have[minInSync]))
	}
	p.Actual[topic.Name] = actual

	if actual.Partitions != topic.Partitions {
		drift := Drift{Topic: topic.Name, Action: AddPartitions, Setting: "partitions", Have: strconv.Itoa(actual.Partitions), Want: strconv.Itoa(topic.Partitions)}
		if actual.Partitions > topic.Partitions {
			drift.Action = Manual
		}
		p.Drift = append(p.Drift, drift)
	}
	if want := min(topic.Replication, p.Brokers); actual.Replication == 0 {
		p.Unreported[topic.Name] = []string{"replicas"}
	} else if actual.Replication < want {
		p.Drift = append(p.Drift, Drift{
			Topic: topic.Name, Action: Manual, Setting: replication, Have: strconv.Itoa(actual.Replication), Want: strconv.Itoa(want),
			Risk: "it is less durable than declared",
		})
	}
	if have == nil {
		p.Unreadable = append(p.Unreadable, topic.Name)
		return
	}
	// More in-sync replicas than replicas would stop every write. A service that
	// hides its replicas has none to ask for: it replicates in a way of its own.
	topic.MinInSync = min(topic.MinInSync, actual.Replication)
	for _, s := range topicSettings(topic.Settings, p.maxRecord) {
		switch value, reported := have[s.name]; {
		case !reported && s.risk != "":
			p.Unreported[topic.Name] = append(p.Unreported[topic.Name], s.name)
		case reported && !s.fits(value):
			p.Drift = append(p.Drift, s.drift(topic.Name, value))
		}
	}
}

func (s setting) drift(topic, have string) Drift {
	drift := Drift{Topic: topic, Action: Alter, Setting: s.name, Have: have, Want: s.value}
	if s.safe != nil && !s.safe(have) {
		drift.Risk = s.risk
	}
	if deletesEvents(s.name, have, s.value) {
		drift.Action = ShortenRetention
	}
	return drift
}
