package config

import (
	"errors"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/declared"
)

// loadProviders compiles the files that the configuration lists.
func (l *Loader) loadProviders(config *Config) error {
	var mistakes []error
	for i, path := range config.ProviderFiles {
		own, err := l.declaration(l.relative(path))
		if err == nil {
			config.Providers, err = config.Providers.With(own)
			err = mistake.In(path, err)
		}
		mistakes = append(mistakes, mistake.At(mistake.Index("providers", i), err))
	}
	return errors.Join(mistakes...)
}

// Declaration compiles a provider's file. Each mistake begins with its path.
func Declaration(path string) (*provider.Provider, error) { return newLoader().declaration(path) }

func (l *Loader) declaration(path string) (*provider.Provider, error) {
	text, err := l.read(path)
	if err != nil {
		return nil, err
	}
	own, err := declared.Load([]byte(text))
	return own, mistake.In(path, err)
}
