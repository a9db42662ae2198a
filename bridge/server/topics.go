package server

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge/redis"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
	"github.com/hookbus/hookbus/bridge/kafka/produce"
)

const (
	checkEvery = 10 * time.Second
	// checkTimeout keeps two checks from lying more than 30 s apart.
	checkTimeout = 20 * time.Second
	checkGap     = 500 * time.Millisecond
)

// topicChecks is what the checks of the topics have found so far.
type topicChecks struct {
	// checking is held from reading a setup until its verdicts are in force.
	checking sync.Mutex
	// checked, if set, sees each plan before its verdicts are in force.
	checked func(*config.Setup, *admin.Plan)
	// accepted has each topic as it was when it last passed.
	accepted map[string]admin.Actual
	// faults and warnings are those of the last check, which have been logged.
	faults   map[string]string
	warnings []string
}

// provision creates a setup's missing topics, if it may, and opens the topics to
// the publisher. If any is unsafe, it changes nothing. The caller holds checking.
func (c *Core) provision(ctx context.Context, setup *config.Setup) error {
	plan, err := c.survey(ctx, setup)
	if err != nil {
		return err
	}
	if err := plan.Unsafe(); err != nil {
		return err
	}
	c.admit(ctx, setup, plan)
	return nil
}

// survey reads the topics, after creating those that are missing. It alters none.
func (c *Core) survey(ctx context.Context, setup *config.Setup) (*admin.Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	cluster, err := admin.Open(setup.Kafka, kafka.BridgeID)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	plan, err := cluster.Plan(ctx, setup.Topics, setup.MaxRecord())
	if err != nil {
		return nil, err
	}
	existing := bridge.Destination{ClusterID: plan.ClusterID, TopicIDs: map[string]string{}}
	for name, topic := range plan.Actual {
		existing.TopicIDs[name] = topic.ID
	}
	c.store.NoteTopics(ctx, existing, plan.Missing())
	if !setup.Config.Kafka.CreateTopics {
		return plan, nil
	}
	return cluster.Apply(ctx, plan, admin.Create)
}

// admit gives the publisher a verdict on each topic, and logs what is new.
func (c *Core) admit(ctx context.Context, setup *config.Setup, plan *admin.Plan) {
	if c.accepted == nil {
		c.accepted, c.faults = map[string]admin.Actual{}, map[string]string{}
	}
	warnings, blocking := plan.Warnings(), map[string][]admin.Drift{}
	for _, drift := range plan.Blocking() {
		if plan.Outgrown(drift, c.accepted[drift.Topic]) {
			warnings = append(warnings, "hookbus will not start again until this is corrected: "+drift.String())
		} else {
			blocking[drift.Topic] = append(blocking[drift.Topic], drift)
		}
	}
	verdicts := map[string]produce.Verdict{}
	for _, name := range setup.Topics.Routed().Names() {
		verdicts[name] = produce.Verdict{ClusterID: plan.ClusterID, TopicID: plan.Actual[name].ID, Fault: admin.Join(blocking[name])}
	}
	if c.checked != nil {
		c.checked(setup, plan)
	}
	c.publisher.Admit(ctx, verdicts)

	for name, verdict := range verdicts {
		c.recordVerdict(name, plan.Actual[name], verdict.Fault)
	}
	for _, warning := range warnings {
		if !slices.Contains(c.warnings, warning) {
			c.log.Warn(warning)
		}
	}
	c.warnings = warnings
}

func (c *Core) recordVerdict(topic string, actual admin.Actual, fault error) {
	if fault != nil {
		if c.faults[topic] != fault.Error() {
			c.log.Error("not publishing to a topic until it is corrected", "topic", topic, "error", fault)
		}
		c.faults[topic] = fault.Error()
		return
	}
	if before, known := c.accepted[topic]; known && before.ID != actual.ID {
		c.log.Warn("a topic was created again; events sent again will be published to it", "topic", topic)
	}
	if c.faults[topic] != "" {
		c.log.Info("publishing to a topic again", "topic", topic)
	}
	delete(c.faults, topic)
	c.accepted[topic] = actual
}

// provisionCurrent provisions the setup in force.
func (c *Core) provisionCurrent(ctx context.Context) error {
	c.checking.Lock()
	defer c.checking.Unlock()
	return c.provision(ctx, c.setup.Load())
}

// awaitTopics provisions until Kafka answers. It fails if the answer is no.
func (c *Core) awaitTopics(ctx context.Context) error {
	if err := c.setup.Load().Config.Redis.Refuses(ctx); errors.Is(err, redis.ErrClusterNode) {
		return err
	}
	for {
		err := c.provisionCurrent(ctx)
		switch {
		case err == nil, ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, admin.ErrUnsafe), !kafka.Temporary(err):
			return err
		}
		c.Pipeline.Observer.Exchanged(bridge.Kafka, 0, err)
		pause.For(ctx, checkGap)
	}
}

// keepTopics checks the topics again and again, and at once when one is gone or
// replaced. While a check cannot be finished, the last verdicts stand.
func (c *Core) keepTopics(ctx context.Context) {
	for failing := false; pause.For(ctx, checkGap); {
		select {
		case <-ctx.Done():
			return
		case <-c.publisher.Changed():
		case <-time.After(checkEvery - checkGap):
		}
		err := c.recheck(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			c.log.Warn("the topics could not be checked", "error", err)
		}
		failing = err != nil
	}
}

// recheck closes the topics that have turned unsafe, and leaves the others open.
func (c *Core) recheck(ctx context.Context) error {
	c.checking.Lock()
	defer c.checking.Unlock()
	setup := c.setup.Load()
	plan, err := c.survey(ctx, setup)
	if err != nil {
		return err
	}
	c.admit(ctx, setup, plan)
	return nil
}
