package admin

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hookbus/hookbus/bridge/topics"
)

// Kafka's names for the settings that are treated apart.
const (
	minInSync       = "min.insync.replicas"
	uncleanElection = "unclean.leader.election.enable"
	retention       = "retention.ms"
	retentionBytes  = "retention.bytes"
	compactionLag   = "min.compaction.lag.ms"
)

// setting is a topic setting, with the value that a new topic gets.
type setting struct {
	name, value string
	// declared is set where topics.yaml names the value, so that any other is a drift.
	declared bool
	// safe tells which values cannot lose events, and risk how the others could.
	safe func(have string) bool
	risk string
}

// fits reports whether a topic may keep the value that it has.
func (s setting) fits(have string) bool {
	return strings.EqualFold(have, s.value) || !s.declared && s.safe != nil && s.safe(have)
}

// topicSettings returns what a topic must have. maxRecord is the size that it must accept.
func topicSettings(want topics.Settings, maxRecord int) []setting {
	const kafkaDefault = 1048588
	exactly := func(name, value, risk string) setting {
		return setting{name, value, false, func(have string) bool { return strings.EqualFold(have, value) }, risk}
	}
	atLeast := func(name string, value, least int, risk string) setting {
		return setting{name, strconv.Itoa(value), false, func(have string) bool { return number(have) >= int64(least) }, risk}
	}
	settings := []setting{
		exactly(uncleanElection, "false", "a replica that lacks acknowledged events could become leader"),
		atLeast(minInSync, want.MinInSync, want.MinInSync, "an event could be acknowledged with too few copies"),
	}
	kept := retention
	if want.Compacted {
		kept, settings = compactionLag, append(settings,
			atLeast("max.message.bytes", kafkaDefault, kafkaDefault, "the change of a payment with many events could be refused"),
			exactly("cleanup.policy", "compact", "a payment would be forgotten once its last change had expired"))
	} else {
		settings = append(settings,
			atLeast("max.message.bytes", max(maxRecord, kafkaDefault), maxRecord, "a body within limits.body could be refused"),
			exactly("cleanup.policy", "delete", "compaction would keep only each resource's last event"),
			setting{name: retentionBytes, value: "-1"})
	}
	declared := map[string]string{kept: strconv.FormatInt(want.Retention.Milliseconds(), 10)}
	maps.Copy(declared, want.Extra)
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		i := slices.IndexFunc(settings, func(s setting) bool { return s.name == name })
		if i < 0 {
			i, settings = len(settings), append(settings, setting{name: name})
		}
		settings[i].value, settings[i].declared = declared[name], true
	}
	return settings
}

// deletesEvents reports whether changing a setting would make Kafka delete older events.
func deletesEvents(name, have, want string) bool {
	limits := slices.Contains([]string{retention, retentionBytes, compactionLag}, name)
	return limits && number(want) >= 0 && (number(have) < 0 || number(have) > number(want))
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // What cannot be read counts as too little.
	return n
}
