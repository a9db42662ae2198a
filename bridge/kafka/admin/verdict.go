package admin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ErrUnsafe is wrapped by the error for topics that are missing or could lose events.
var ErrUnsafe = errors.New("the topics are not safe to publish to")

// Missing lists the topics that do not exist.
func (p *Plan) Missing() (names []string) {
	for _, drift := range p.Drift {
		if drift.Action == Create {
			names = append(names, drift.Topic)
		}
	}
	return names
}

// Blocking returns the drift that keeps the bridge or sync from publishing. That of
// a dead-letter topic does not, as neither writes to it.
func (p *Plan) Blocking() []Drift {
	return slices.DeleteFunc(slices.Clone(p.Drift), func(d Drift) bool {
		topic := p.declared.Named(d.Topic)
		return !d.Blocks() || len(topic.Families) == 0 && !topic.Compacted
	})
}

// Unsafe returns an error that lists the blocking drift, if there is any.
func (p *Plan) Unsafe() error {
	if faults := Join(p.Blocking()); faults != nil {
		return fmt.Errorf("%w:\n%w", ErrUnsafe, faults)
	}
	return nil
}

// Join describes drift as an error, with a line for each. It is nil for none.
func Join(drift []Drift) (err error) {
	for _, d := range drift {
		err = errors.Join(err, errors.New(d.String()))
	}
	return err
}

// Outgrown reports whether a drift arose only because the cluster gained brokers:
// the topic is the one that was accepted, and is as durable as it was then.
func (p *Plan) Outgrown(d Drift, accepted Actual) bool {
	now := p.Actual[d.Topic]
	return (d.Setting == replication || d.Setting == minInSync) && accepted.Partitions > 0 &&
		now.ID == accepted.ID && now.Replication >= accepted.Replication && now.MinInSync >= accepted.MinInSync
}

// Caveats describes what limits durability, or knowledge of it, in the cluster as a whole.
func (p *Plan) Caveats() (warnings []string) {
	switch {
	case p.SingleBroker:
		warnings = append(warnings, "Kafka has a single broker, so each event has one copy; use three brokers in production")
	case p.Brokers == 2:
		warnings = append(warnings, "Kafka has two brokers, so topics have at most two replicas: while one broker is down, "+
			"a topic with min_insync 2 takes no events; use three brokers in production")
	}
	if len(p.Unreadable) > 0 {
		warnings = append(warnings, "this Kafka user may not read topic settings, so it is not known whether these could lose events; grant it DescribeConfigs: "+
			strings.Join(p.Unreadable, ", "))
	}
	if len(p.Unreported) > 0 {
		unknown := slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(p.Unreported))...))))
		warnings = append(warnings, fmt.Sprintf("durability cannot be verified, as the cluster does not report %s; it rests on the service's own guarantees for: %s",
			strings.Join(unknown, ", "), strings.Join(slices.Sorted(maps.Keys(p.Unreported)), ", ")))
	}
	return warnings
}

// Warnings adds to the caveats the drift that stops no delivery.
func (p *Plan) Warnings() []string {
	warnings, blocking := p.Caveats(), p.Blocking()
	for _, drift := range p.Drift {
		if !slices.Contains(blocking, drift) {
			warnings = append(warnings, drift.String())
		}
	}
	return warnings
}
