package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/topics"
)

// prepareTopics reads the topics, and gives each endpoint its routes.
func (s *Setup) prepareTopics(endpoints []*bridge.Endpoint) (err error) {
	c := s.Config
	if err := topics.CheckPrefix(c.Kafka.TopicPrefix); err != nil {
		return fmt.Errorf("kafka.topic_prefix: %w", err)
	}
	file := cmp.Or(c.TopicsFile, "the built-in topics") + ": "
	configured := endpoints
	if c.StandIns {
		configured = nil
	}
	if s.Topics, err = topics.Parse(c.TopicsYAML, c.Kafka.TopicPrefix, s.Providers, configured...); err != nil {
		return yamlfile.At(file, err)
	}
	// The built-in file lists Yuno's and Paylead's topics. A deployment has both sets or neither.
	if c.TopicsFile == "" && endpoints != nil && !slices.ContainsFunc(endpoints, func(e *bridge.Endpoint) bool { return slices.Contains(provider.Native, e.Provider) }) {
		s.Topics = s.Topics.WithoutProviders(provider.Native...)
	}

	var mistakes []error
	for _, endpoint := range endpoints {
		endpoint.Families, err = s.Topics.Routes(endpoint)
		mistakes = append(mistakes, err)
	}
	for i, topic := range s.Topics {
		if text, set := topic.Extra["max.message.bytes"]; set {
			if size, err := strconv.Atoi(text); err != nil || size < s.MaxRecord() {
				mistakes = append(mistakes, fmt.Errorf("topics[%d].settings.max.message.bytes: must be at least %d, or a body within limits.body could be refused", i, s.MaxRecord()))
			}
		}
	}
	return yamlfile.At(file, errors.Join(mistakes...))
}
