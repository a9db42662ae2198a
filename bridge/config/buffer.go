package config

import (
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
)

func (s *Setup) prepareBuffer() (err error) {
	s.Buffer, err = s.Config.Buffer.Settings(s.Endpoints, s.Config.sharedSecrets)
	return mistake.At("buffer", err)
}

func (c *Config) sharedSecrets(endpoint string) []secret.Value {
	for _, options := range c.Endpoints {
		if options.Name == endpoint {
			return options.SharedSecrets()
		}
	}
	return nil
}
