// Package check examines a configuration and its servers, and says what to fix.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
	"github.com/hookbus/hookbus/bridge/receiver"
	"github.com/hookbus/hookbus/bridge/redis"
	"github.com/hookbus/hookbus/bridge/topics"
)

// Level is how much a finding matters.
type Level string

// The levels. With a Failure, `serve` or `sync` would not start or would not work.
const (
	Fine    Level = "ok"
	Note    Level = "note"
	Warning Level = "warning"
	Failure Level = "error"
)

// Finding is one result of a check.
type Finding struct {
	Level   Level  `json:"level"`
	Area    string `json:"area"`
	Message string `json:"message"`
}

// Findings is the result of a check.
type Findings []Finding

func (f *Findings) add(level Level, area, format string, args ...any) {
	*f = append(*f, Finding{level, area, fmt.Sprintf(format, args...)})
}

// Failed reports whether any finding is a Failure.
func (f Findings) Failed() bool {
	return slices.ContainsFunc(f, func(finding Finding) bool { return finding.Level == Failure })
}

// Run examines the configuration, Kafka and Redis. It changes nothing.
func Run(ctx context.Context, s *config.Setup) (found Findings) {
	checkEndpoints(s, &found)
	plan := checkTopics(ctx, s, s.AllTopics(), &found)
	if health, reached := checkRedisServer(ctx, s, &found); reached {
		checkBuffer(ctx, s, health, &found)
	}
	if s.Config.Database.URL != "" {
		checkSync(ctx, s, plan, &found)
	}
	checkAPIs(ctx, s, &found)
	checkPersonalData(s, &found)
	return found
}

func checkPersonalData(s *config.Setup, found *Findings) {
	var whole, dropOnly []string
	for _, topic := range s.Topics {
		if topic.Redact == nil {
			whole = append(whole, topic.Name)
		} else if !topic.Redact.Allowlist() {
			dropOnly = append(dropOnly, topic.Name)
		}
	}
	found.add(Note, "topics", "these hold unredacted payloads, so restrict who may read them: %s", strings.Join(whole, ", "))
	if len(dropOnly) > 0 {
		found.add(Note, "topics", "these only drop some paths, so they hold personal data too; `hookbus check --sample TYPE` shows what is left: %s", strings.Join(dropOnly, ", "))
	}
}

// Mistakes returns a finding for each mistake in a configuration that could not be loaded.
func Mistakes(err error) (found Findings) {
	for _, m := range mistake.List(err) {
		found.add(Failure, "config", "%v", m)
	}
	return found
}

func checkEndpoints(s *config.Setup, found *Findings) {
	const area = "config"
	if len(s.Config.Endpoints) == 0 {
		found.add(Failure, area, "%v", config.ErrNoEndpoints)
	}
	for _, options := range s.Config.Endpoints {
		provider := s.Endpoints[options.Name].Provider
		found.add(Fine, area, "%s takes %s's webhooks at %s%[1]s", options.Name, provider.Name, receiver.Prefix)
	}
	for _, warning := range s.Warnings() {
		found.add(Warning, area, "%s", warning)
	}
}

// checkTopics returns nil if Kafka does not answer.
func checkTopics(ctx context.Context, s *config.Setup, declared topics.Set, found *Findings) *admin.Plan {
	const area = "kafka"
	cluster, err := admin.Open(s.Kafka, kafka.CommandID)
	if err != nil {
		found.add(Failure, area, "%v", err)
		return nil
	}
	defer cluster.Close()
	plan, err := cluster.Plan(ctx, declared, s.MaxRecord())
	if err != nil {
		found.add(Failure, area, "%v; check kafka.brokers, kafka.tls and kafka.sasl", err)
		return nil
	}
	found.add(Fine, area, "reached; %d of %d topics exist", len(plan.Actual), len(declared))
	if s.Config.Kafka.CreateTopics {
		if err := cluster.Rehearse(ctx, plan); err != nil {
			found.add(Failure, area, "%v", err)
		}
		// serve or sync will create these.
		plan.Drift = slices.DeleteFunc(plan.Drift, func(d admin.Drift) bool { return d.Action == admin.Create && d.Refusal == "" })
	}
	for _, drift := range plan.Blocking() {
		found.add(Failure, area, "%s", drift)
	}
	for _, warning := range plan.Warnings() {
		found.add(Warning, area, "%s", warning)
	}

	var weak, brief []string
	for _, topic := range declared {
		actual := plan.Actual[topic.Name]
		if plan.Brokers > 2 && (cmp.Or(actual.Replication, topic.Replication) < 3 || cmp.Or(actual.MinInSync, topic.MinInSync) < 2) {
			weak = append(weak, topic.Name)
		}
		if retention := cmp.Or(actual.Retention, topic.Retention); !topic.Compacted && retention > 0 && retention < s.Config.Dedupe.Window {
			brief = append(brief, topic.Name)
		}
	}
	if len(weak) > 0 {
		found.add(Warning, area, "weak replication: losing one broker could lose events or stop deliveries; use replication 3 and min_insync 2 for %s", strings.Join(weak, ", "))
	}
	if len(brief) > 0 {
		found.add(Warning, area, "retention is shorter than dedupe.window, so a retry could be a duplicate of a record that is gone; raise it for %s", strings.Join(brief, ", "))
	}
	return plan
}

func checkRedisServer(ctx context.Context, s *config.Setup, found *Findings) (_ redis.Health, reached bool) {
	const area = "redis"
	health, err := s.Config.Redis.Inspect(ctx)
	if errors.Is(err, redis.ErrClusterNode) {
		found.add(Failure, area, "%v", err)
		return health, false
	}
	if err != nil {
		found.add(Failure, area, "%v; check redis.url and the user's rights, or retries will be published again", err)
		return health, false
	}
	found.add(Fine, area, "reached, and takes writes")
	if health.Unknown != nil {
		found.add(Warning, area, "the eviction policy could not be read (%v); make sure that it is noeviction", health.Unknown)
	}
	if health.Evicts != "" {
		found.add(Warning, area, "the eviction policy %s drops keys when memory is short, so retries would be published again; set maxmemory-policy noeviction", health.Evicts)
	}
	if health.Volatile {
		found.add(Warning, area, "with no append-only file and no replica, a restart forgets recent events; set appendonly yes")
	}
	return health, true
}
