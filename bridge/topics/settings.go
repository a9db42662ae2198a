package topics

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
)

// Settings is what Kafka is asked for. A zero field takes the default.
type Settings struct {
	Partitions  int           `mapstructure:"partitions"`
	Replication int           `mapstructure:"replication"`
	MinInSync   int           `mapstructure:"min_insync"`
	Retention   time.Duration `mapstructure:"retention"`
	// Extra has further topic settings, by Kafka's names for them.
	Extra map[string]string `mapstructure:"settings"`
	// Compacted is set on the payments topic, which keeps each key's last record beyond Retention.
	Compacted bool `mapstructure:"-"`
}

// reserved has the Kafka settings that Extra may not hold, and why.
var reserved = map[string]string{
	"min.insync.replicas":            "set min_insync instead",
	"retention.ms":                   "set retention instead",
	"cleanup.policy":                 "remove it: it is delete for all but the payments topic, as compaction would keep only each resource's last event",
	"unclean.leader.election.enable": "remove it: it is always false, as a replica that lacks acknowledged events could become leader",
}

var settingName = regexp.MustCompile(`^[a-z0-9]+([._-][a-z0-9]+)*$`)

func (s Settings) or(defaults Settings) Settings {
	s.Partitions = cmp.Or(s.Partitions, defaults.Partitions, 6)
	s.Replication = cmp.Or(s.Replication, defaults.Replication, 3)
	s.MinInSync = cmp.Or(s.MinInSync, min(cmp.Or(defaults.MinInSync, 2), s.Replication))
	s.Retention = cmp.Or(s.Retention, defaults.Retention, 30*24*time.Hour)
	if own := s.Extra; len(defaults.Extra) > 0 {
		s.Extra = maps.Clone(defaults.Extra)
		maps.Copy(s.Extra, own)
	}
	return s
}

// check looks at the settings as they were written, so that a mistake in the
// defaults is reported once and not for each topic.
func (s Settings) check(defaults Settings) error {
	var mistakes []error
	if s.Partitions < 0 || s.Partitions > 10_000 {
		mistakes = append(mistakes, mistake.New("partitions", "must be from 1 to 10000"))
	}
	if s.Replication < 0 || s.Replication > 100 {
		mistakes = append(mistakes, mistake.New("replication", "must be from 1 to 100"))
	} else if most := s.or(defaults).Replication; s.MinInSync < 0 || s.MinInSync > most && most > 0 {
		mistakes = append(mistakes, mistake.New("min_insync", "must be from 1 to the replication, %d", most))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Extra)) {
		if reserved[name] != "" {
			mistakes = append(mistakes, mistake.New("settings."+name, "%s", reserved[name]))
		} else if !settingName.MatchString(name) {
			mistakes = append(mistakes, mistake.New("settings", "%q is not the name of a Kafka topic setting, such as segment.ms", name))
		}
	}
	return errors.Join(mistakes...)
}
