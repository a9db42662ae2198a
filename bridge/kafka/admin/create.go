package admin

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hookbus/hookbus/bridge/topics"
)

// fallbackRetention is Kafka's own default, and the most that some services allow.
const fallbackRetention = 7 * 24 * time.Hour

// creator creates topics as near to their declarations as a cluster allows.
//
// A policy does not say in any fixed form which setting it refuses. So the
// creator tries again with concessions, the fewest first: leaving a setting to
// the cluster's default, or asking for fallbackRetention. What the topic then has
// is checked like any other topic's, so no concession lets an unsafe one pass.
type creator struct {
	admin        *kadm.Client
	plan         *Plan
	validateOnly bool
	// conceded names the settings that the last topic had to give way on.
	conceded []string
}

// create returns the drift that Kafka's reply foretells for the topic.
func (c *creator) create(ctx context.Context, topic topics.Topic) ([]Drift, error) {
	drift, err := c.negotiate(ctx, topic)
	// The declared replication was asked for first, as Kafka grants it even if
	// the other brokers are down. It refuses only where there are no others.
	if brokers := c.plan.Brokers; errors.Is(err, kerr.InvalidReplicationFactor) && brokers > 0 && brokers < topic.Replication {
		topic.Replication, topic.MinInSync = brokers, min(topic.MinInSync, brokers)
		drift, err = c.negotiate(ctx, topic)
	}
	switch {
	case errors.Is(err, kerr.TopicAlreadyExists): // Another replica was first.
		return nil, nil
	case errors.Is(err, kerr.InvalidReplicationFactor):
		return nil, fmt.Errorf("add brokers, or change replication in topics.yaml: %w", err)
	case errors.Is(err, kerr.TopicAuthorizationFailed), errors.Is(err, kerr.ClusterAuthorizationFailed):
		return nil, fmt.Errorf("grant this Kafka user Create, or run `hookbus topics apply` as one who has it: %w", err)
	case refusesSettings(err):
		return nil, fmt.Errorf("change topics.yaml to suit the cluster's rules and limits: %w", err)
	}
	return drift, err
}

func refusesSettings(err error) bool {
	return errors.Is(err, kerr.PolicyViolation) || errors.Is(err, kerr.InvalidConfig) || errors.Is(err, kerr.InvalidRequest)
}

func (c *creator) negotiate(ctx context.Context, topic topics.Topic) (drift []Drift, err error) {
	settings := topicSettings(topic.Settings, c.plan.maxRecord)
	var negotiable []string
	for _, s := range settings {
		if !s.declared || s.name == retention && topic.Retention > fallbackRetention {
			negotiable = append(negotiable, s.name)
		}
	}
	// What worked for the last topic is likely to work again, but comes second: a policy may differ by topic.
	attempts := subsets(negotiable)
	if i := slices.IndexFunc(attempts, func(names []string) bool { return slices.Equal(names, c.conceded) }); i > 1 {
		attempts = slices.Insert(slices.Delete(attempts, i, i+1), 1, c.conceded)
	}
	for _, conceded := range attempts {
		if drift, err = c.request(ctx, topic, settings, conceded); !refusesSettings(err) {
			c.conceded = conceded
			break
		}
	}
	return drift, err // With every concession made, the last refusal names what cannot be helped.
}

func (c *creator) request(ctx context.Context, topic topics.Topic, settings []setting, conceded []string) (drift []Drift, err error) {
	configs := map[string]*string{}
	for _, s := range settings {
		switch {
		case !slices.Contains(conceded, s.name):
			configs[s.name] = &s.value
		case s.name == retention:
			configs[s.name] = new(strconv.FormatInt(fallbackRetention.Milliseconds(), 10))
		}
	}
	send := c.admin.CreateTopics
	if c.validateOnly {
		send = c.admin.ValidateCreateTopics
	}
	replies, err := send(ctx, int32(topic.Partitions), int16(topic.Replication), configs, topic.Name)
	reply := replies[topic.Name]
	for _, s := range settings {
		if value := reply.Configs[s.name].Value; value != nil && slices.Contains(conceded, s.name) && !s.fits(*value) {
			foretold := s.drift(topic.Name, *value)
			foretold.Refusal = "its rules do not allow that value for a new topic"
			drift = append(drift, foretold)
		}
	}
	return drift, errors.Join(err, explained(reply.Err, reply.ErrMessage))
}

// subsets returns every subset of names, the smallest first.
func subsets(names []string) [][]string {
	all := make([][]string, 1<<len(names))
	for mask := range all {
		for rest := uint(mask); rest != 0; rest &= rest - 1 {
			all[mask] = append(all[mask], names[bits.TrailingZeros(rest)])
		}
	}
	slices.SortStableFunc(all, func(a, b []string) int { return len(a) - len(b) })
	return all
}
