package buffer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
)

const (
	minMax = 64 << 10
	minKey = 32
)

// Options configures the buffer.
type Options struct {
	// Max bounds the memory that the buffer takes in Redis. At 0 it stores
	// nothing, but what it already holds is still published.
	Max yamlfile.Size `mapstructure:"max"`
	// Rejected bounds the memory for the requests whose signatures matched no secret. At 0, none is kept.
	Rejected yamlfile.Size `mapstructure:"rejected"`
	// Keys encrypt the entries: the first seals, and any opens. Without them,
	// each endpoint's own secrets do.
	Keys []secret.Value `mapstructure:"keys"`
}

// Settings is what a reload replaces, all at once.
type Settings struct {
	max, rejected int64
	endpoints     bridge.Endpoints
	names         []string
	keys          map[string]keyring
	// holds is what the replica registers: names, and those of the keys.
	holds []string
}

// Settings validates the options. secrets returns what an endpoint shares with
// its provider. An error has the key at fault.
func (o Options) Settings(endpoints bridge.Endpoints, secrets func(endpoint string) []secret.Value) (*Settings, error) {
	if o.Max != 0 && o.Max < minMax {
		return nil, mistake.New("max", "must be at least 64KiB, or 0 to turn the buffer off; give it a unit, as in 256MiB")
	}
	if o.Rejected != 0 && o.Rejected < minMax {
		return nil, mistake.New("rejected", "must be at least 64KiB, or 0 to keep none; give it a unit, as in 32MiB")
	}
	for i, key := range o.Keys {
		if len(key) < minKey {
			return nil, mistake.New(mistake.Index("keys", i), "must have at least %d characters; make one with `openssl rand -base64 32`", minKey)
		}
	}
	s := &Settings{max: int64(o.Max), rejected: int64(o.Rejected), endpoints: endpoints, names: slices.Sorted(maps.Keys(endpoints)), keys: map[string]keyring{}}
	for name, endpoint := range endpoints {
		if endpoint.Provider == nil {
			continue // That mistake is reported with the endpoint.
		}
		// The endpoint's secrets still open, so that buffer.keys can be added at any time.
		keys, err := newKeyring(endpoint.Source(), slices.Concat(o.Keys, secrets(name)))
		if err != nil {
			return nil, mistake.At("keys", err)
		}
		s.keys[name], s.holds = keys, append(s.holds, name)
		for _, key := range keys {
			s.holds = append(s.holds, keyName(key.label))
		}
	}
	slices.Sort(s.holds)
	return s, nil
}

// Warnings names the endpoints that the buffer cannot protect.
func (s *Settings) Warnings() (warnings []string) {
	for _, name := range s.names {
		if s.max > 0 && len(s.keys[name]) == 0 {
			warnings = append(warnings, fmt.Sprintf("buffer.keys: %s has no shared secret to encrypt with, so its deliveries are not buffered while Kafka is down; set a key", name))
		}
	}
	return warnings
}
