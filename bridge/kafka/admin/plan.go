package admin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/topics"
)

// Action is what mends a drift.
type Action string

// The actions.
const (
	Create Action = "create"
	Alter  Action = "alter"
	// AddPartitions moves keys, so that a resource's events no longer share a partition.
	AddPartitions Action = "add_partitions"
	// ShortenRetention makes Kafka delete the older events.
	ShortenRetention Action = "shorten_retention"
	// Manual is left to an operator.
	Manual Action = "manual"
)

// Drift is one way in which a topic differs from its declaration.
type Drift struct {
	Topic   string `json:"topic"`
	Action  Action `json:"action"`
	Setting string `json:"setting,omitempty"`
	Have    string `json:"have,omitempty"`
	Want    string `json:"want,omitempty"`
	// Risk says how the drift could lose events, if it could.
	Risk string `json:"risk,omitempty"`
}

// String describes the drift and its remedy.
func (d Drift) String() string {
	if d.Action == Create {
		return d.Topic + " does not exist; run `hookbus topics apply`"
	}
	text := fmt.Sprintf("%s has %s=%s, not %s", d.Topic, d.Setting, d.Have, d.Want)
	if d.Risk != "" {
		text += ", so " + d.Risk
	}
	switch {
	case d.Action == Alter:
		return text + "; run `hookbus topics apply`"
	case d.Action == AddPartitions:
		return text + "; run `hookbus topics apply --add-partitions`, which moves keys"
	case d.Action == ShortenRetention:
		return text + "; declare what it has in topics.yaml, or run `hookbus topics apply --shorten-retention`, which deletes events"
	case d.Setting == "replication":
		return text + "; reassign its partitions with Kafka's tools, or declare what it has in topics.yaml"
	}
	return text + "; declare what it has in topics.yaml"
}

// Plan compares a cluster with the declared topics.
type Plan struct {
	// SingleBroker is set where one replica has to do.
	SingleBroker bool    `json:"single_broker"`
	Drift        []Drift `json:"drift"`
	// Unreadable lists the topics whose settings this user may not read.
	Unreadable []string `json:"unreadable,omitempty"`
	// Actual has what each existing topic has, as far as that could be read. A
	// Retention below zero is for ever.
	Actual map[string]topics.Settings `json:"-"`

	declared  topics.Set
	maxRecord int
}

// Plan reads the topics. maxRecord is the size that each must accept.
func (c *Cluster) Plan(ctx context.Context, declared topics.Set, maxRecord int) (*Plan, error) {
	layout, err := c.pool.Metadata(ctx, declared.Names())
	if err != nil {
		return nil, err
	}
	plan := &Plan{SingleBroker: singleBroker(layout), Drift: []Drift{}, Actual: map[string]topics.Settings{}, declared: declared, maxRecord: maxRecord}
	var existing []string
	for _, topic := range declared {
		switch err := layout.Topics[topic.Name].Err; {
		case errors.Is(err, kafkago.UnknownTopicOrPartition):
			plan.Drift = append(plan.Drift, Drift{Topic: topic.Name, Action: Create})
		case errors.Is(err, kafkago.TopicAuthorizationFailed):
			return nil, fmt.Errorf("%s: this Kafka user has no right to the topic; grant it Write: %w", topic.Name, err)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", topic.Name, err)
		default:
			existing = append(existing, topic.Name)
		}
	}
	settings, err := c.describe(ctx, existing)
	if err != nil {
		return nil, err
	}
	for _, topic := range declared {
		if actual := layout.Topics[topic.Name]; actual.Err == nil {
			plan.compare(topic, actual, settings[topic.Name])
		}
	}
	return plan, nil
}

// singleBroker tells a cluster of one from a larger one whose others are down.
func singleBroker(layout *kafka.Metadata) bool {
	for _, topic := range layout.Topics {
		for _, partition := range topic.Partitions {
			for _, replica := range partition.ReplicaNodes {
				if _, live := layout.Brokers[replica]; !live {
					return false
				}
			}
		}
	}
	return len(layout.Brokers) == 1
}

// describe returns each topic's settings, except where reading them is forbidden.
func (c *Cluster) describe(ctx context.Context, names []string) (map[string]map[string]string, error) {
	settings := map[string]map[string]string{}
	if len(names) == 0 {
		return settings, nil
	}
	request := new(kafkago.DescribeConfigsRequest)
	for _, name := range names {
		request.Resources = append(request.Resources, kafkago.DescribeConfigRequestResource{ResourceType: kafkago.ResourceTypeTopic, ResourceName: name})
	}
	reply, err := c.old.DescribeConfigs(ctx, request)
	if err != nil {
		return nil, err
	}
	for _, topic := range reply.Resources {
		if errors.Is(topic.Error, kafkago.TopicAuthorizationFailed) {
			continue
		}
		if topic.Error != nil {
			return nil, fmt.Errorf("%s: %w", topic.ResourceName, topic.Error)
		}
		settings[topic.ResourceName] = map[string]string{}
		for _, entry := range topic.ConfigEntries {
			settings[topic.ResourceName][entry.ConfigName] = entry.ConfigValue
		}
	}
	return settings, nil
}

func (p *Plan) compare(topic topics.Topic, layout kafka.TopicMetadata, have map[string]string) {
	want := topic.Settings
	if p.SingleBroker {
		want.Replication, want.MinInSync = 1, 1
	}
	actual := topics.Settings{Partitions: len(layout.Partitions), Replication: math.MaxInt}
	for _, partition := range layout.Partitions {
		actual.Replication = min(actual.Replication, len(partition.ReplicaNodes))
	}
	actual.MinInSync, actual.Retention = number(have[minInSync]), time.Duration(min(number(have[retention]), math.MaxInt64/1_000_000))*time.Millisecond
	p.Actual[topic.Name] = actual

	if actual.Partitions != want.Partitions {
		drift := Drift{topic.Name, AddPartitions, "partitions", strconv.Itoa(actual.Partitions), strconv.Itoa(want.Partitions), ""}
		if actual.Partitions > want.Partitions {
			drift.Action = Manual
		}
		p.Drift = append(p.Drift, drift)
	}
	if actual.Replication < want.Replication {
		p.Drift = append(p.Drift, Drift{topic.Name, Manual, "replication", strconv.Itoa(actual.Replication), strconv.Itoa(want.Replication), "it is less durable than declared"})
	}
	if have == nil {
		p.Unreadable = append(p.Unreadable, topic.Name)
		return
	}
	want.MinInSync = min(want.MinInSync, actual.Replication) // More would stop every write.
	for _, s := range topicSettings(want, p.maxRecord) {
		if value, known := have[s.name]; known && !s.fits(value) {
			drift := Drift{topic.Name, Alter, s.name, value, s.value, s.risk}
			if s.name == retention && (actual.Retention < 0 || actual.Retention > want.Retention) {
				drift.Action = ShortenRetention
			}
			p.Drift = append(p.Drift, drift)
		}
	}
}

// The settings that a declaration sets directly.
const (
	minInSync = "min.insync.replicas"
	retention = "retention.ms"
)

// setting is a topic setting: the value that a new topic gets, which others are
// as good, and how the rest could lose events.
type setting struct {
	name, value string
	fits        func(have string) bool
	risk        string
}

func topicSettings(want topics.Settings, maxRecord int) []setting {
	const kafkaDefault = 1048588
	exactly := func(name, value, risk string) setting {
		return setting{name, value, func(have string) bool { return strings.EqualFold(have, value) }, risk}
	}
	atLeast := func(name string, value, least int, risk string) setting {
		return setting{name, strconv.Itoa(value), func(have string) bool { return number(have) >= least }, risk}
	}
	return []setting{
		exactly("cleanup.policy", "delete", "compaction would keep only each resource's last event"),
		atLeast("max.message.bytes", max(maxRecord, kafkaDefault), maxRecord, "a body within limits.body could be refused"),
		atLeast(minInSync, want.MinInSync, want.MinInSync, "an event could be acknowledged with too few copies"),
		exactly("unclean.leader.election.enable", "false", "a replica that lacks acknowledged events could become leader"),
		exactly(retention, strconv.FormatInt(want.Retention.Milliseconds(), 10), ""),
		exactly("retention.bytes", "-1", ""),
	}
}

func number(text string) int {
	n, _ := strconv.Atoi(text) // What cannot be read counts as too little.
	return n
}

// Warnings describes what an operator should know, but that loses no event by itself.
func (p *Plan) Warnings() (warnings []string) {
	if p.SingleBroker {
		warnings = append(warnings, "Kafka has a single broker, so each event has one copy; use three brokers in production")
	}
	if len(p.Unreadable) > 0 {
		warnings = append(warnings, "this Kafka user may not read topic settings, so it is not known whether these could lose events; grant it DescribeConfigs: "+
			strings.Join(p.Unreadable, ", "))
	}
	for _, drift := range p.Drift {
		if drift.Risk == "" && drift.Action != Create {
			warnings = append(warnings, drift.String())
		}
	}
	return warnings
}
