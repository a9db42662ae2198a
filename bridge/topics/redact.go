package topics

import (
	"cmp"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/provider"
)

// Redact says what a topic's copies of a payload hold.
type Redact struct {
	// Preset "minimal" keeps ids, statuses, amounts and times.
	Preset string `mapstructure:"preset"`
	// Keep adds to the preset. With either, everything else is removed.
	Keep []string `mapstructure:"keep"`
	// Drop is removed in any case.
	Drop []string `mapstructure:"drop"`
	// AllowUnknown has the paths at or below which Keep and Drop may name what no known payload has.
	AllowUnknown []string `mapstructure:"allow_unknown"`
}

// Allowlist reports whether copies hold only what is named. Otherwise they hold
// any personal data that nobody thought to drop.
func (r *Redact) Allowlist() bool { return r != nil && (r.Preset != "" || len(r.Keep) > 0) }

// filter compiles the rules for a provider's payloads.
func (r *Redact) filter(p *provider.Provider) (*jsonpass.Filter, error) {
	filter := new(jsonpass.Filter)
	switch {
	case r == nil:
		return nil, nil
	case r.Preset == "" && r.Keep != nil && len(r.Keep) == 0, r.Preset == "" && len(r.Keep)+len(r.Drop) == 0:
		return nil, mistake.New("redact", "set preset: minimal, or list paths under keep or drop")
	case strings.EqualFold(r.Preset, "minimal"):
		filter = p.MinimalFilter()
	case r.Preset != "":
		return nil, mistake.New("redact.preset", "unknown preset %q; use minimal", r.Preset)
	}
	return filter, cmp.Or(addPaths("redact.keep", r.Keep, filter.Keep), addPaths("redact.drop", r.Drop, filter.Drop))
}

func addPaths(key string, texts []string, add func(jsonpass.Path)) error {
	for i, text := range texts {
		path, err := jsonpass.ParsePath(text)
		if err != nil {
			return mistake.At(mistake.Index(key, i), err)
		}
		add(path)
	}
	return nil
}
