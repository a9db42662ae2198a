package config

import (
	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
)

// OpenBuffer returns the deployment's outage buffer, on a client of its Redis.
func (s *Setup) OpenBuffer(client buffer.Client) *buffer.Buffer {
	c := s.Config
	scope := buffer.Scope{TopicPrefix: c.Kafka.TopicPrefix, Namespace: c.Dedupe.Namespace}
	return buffer.New(client, scope, buffer.Timeouts{Kafka: c.Kafka.Timeout, Redis: c.Redis.Timeout}, s.Buffer)
}

func (s *Setup) prepareBuffer() (err error) {
	s.Buffer, err = s.Config.Buffer.Settings(s.Endpoints, s.Config.sharedSecrets)
	return yamlfile.At("buffer.", err)
}

func (c *Config) sharedSecrets(endpoint string) []secret.Value {
	for _, options := range c.Endpoints {
		if options.Name == endpoint {
			return options.SharedSecrets()
		}
	}
	return nil
}
