package config

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/topics"
)

// prepareTopics reads the topics, and gives each endpoint its routes.
func (s *Setup) prepareTopics(endpoints []*bridge.Endpoint) (err error) {
	c := s.Config
	if err := topics.CheckPrefix(c.Kafka.TopicPrefix); err != nil {
		return mistake.At("kafka.topic_prefix", err)
	}
	file := cmp.Or(c.TopicsFile, "the built-in topics")
	configured := endpoints
	if c.StandIns {
		configured = nil
	}
	if s.Declared, err = topics.Parse(c.TopicsYAML, c.Kafka.TopicPrefix, s.Providers, configured...); err != nil {
		return mistake.In(file, err)
	}
	// The built-in file lists Yuno's and Paylead's topics. A deployment has both sets or neither.
	if c.TopicsFile == "" && endpoints != nil && !slices.ContainsFunc(endpoints, func(e *bridge.Endpoint) bool { return slices.Contains(registry.Native, e.Provider) }) {
		s.Topics = s.Topics.WithoutProviders(registry.Native...)
	}

	var mistakes []error
	for _, endpoint := range endpoints {
		endpoint.Families, err = s.Topics.Routes(endpoint)
		mistakes = append(mistakes, err)
	}
	if s.UsesSync() {
		mistakes = append(mistakes, s.CheckPayments())
	}
	for i, topic := range s.Topics {
		if text, set := topic.Extra["max.message.bytes"]; set {
			if size, err := strconv.Atoi(text); err != nil || size < s.MaxRecord() {
				mistakes = append(mistakes, mistake.New(mistake.Index("topics", i)+".settings.max.message.bytes", "must be at least %d, or a body within limits.body could be refused", s.MaxRecord()))
			}
		}
	}
	return mistake.In(file, errors.Join(mistakes...))
}

// UsesSync reports whether the configuration shows that the deployment runs `hookbus sync`.
func (s *Setup) UsesSync() bool { return s.Config.Database.URL != "" || s.NamesPayments }

// AllTopics adds the payments topic to the bridge's, where sync runs.
func (s *Setup) AllTopics() topics.Set {
	if !s.UsesSync() {
		return s.Topics
	}
	return append(slices.Clip(s.Topics), s.Payments)
}

// TopicsIn returns the deployment's topics among a cluster's.
func (s *Setup) TopicsIn(cluster []string) topics.Existing {
	return append(slices.Clip(s.Topics), s.Payments).In(cluster, s.Providers, s.Config.Kafka.TopicPrefix)
}
