package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/topics"
)

// showWithin is how long a busy cluster may take to tell all its brokers of a change.
const showWithin = 30 * time.Second

// Apply corrects the drift that calls for one of the given actions, and returns
// what is left once the cluster shows the changes. A change that Kafka refuses
// holds up no other: it is left, with its Refusal.
func (c *Cluster) Apply(ctx context.Context, plan *Plan, actions ...Action) (*Plan, error) {
	var tried []Drift
	creator := &creator{admin: c.admin, plan: plan}
	for _, drift := range plan.Drift {
		if !slices.Contains(actions, drift.Action) {
			continue
		}
		var err error
		switch drift.Action {
		case Create:
			_, err = creator.create(ctx, plan.topic(drift.Topic))
		case AddPartitions:
			err = c.addPartitions(ctx, drift)
		default:
			err = c.alter(ctx, drift)
		}
		if drift.Refusal, err = refusal(err); err != nil {
			return nil, fmt.Errorf("changing %s: %w", drift.Topic, err)
		}
		tried = append(tried, drift)
	}
	if len(tried) == 0 {
		return plan, nil
	}
	return c.await(ctx, plan, tried)
}

// await plans again until the changes that Kafka accepted show.
func (c *Cluster) await(ctx context.Context, plan *Plan, tried []Drift) (left *Plan, err error) {
	err = kafka.RetryFor(ctx, showWithin, func() (err error) {
		if left, err = c.Plan(ctx, plan.declared, plan.maxRecord); err != nil {
			return err
		}
		for i, drift := range left.Drift {
			if j := slices.IndexFunc(tried, drift.sameAs); j >= 0 {
				if left.Drift[i].Refusal = tried[j].Refusal; tried[j].Refusal == "" {
					return fmt.Errorf("the changes to %s were accepted, but the brokers do not show them yet", drift.Topic)
				}
			}
		}
		return nil
	})
	return left, err
}

// Rehearse asks Kafka whether it would create the missing topics, and creates
// none. Where it would not, the plan's drift gains the Refusal. Where it would
// put defaults of its own in place of settings, the plan gains the drift to come.
func (c *Cluster) Rehearse(ctx context.Context, plan *Plan) error {
	creator := &creator{admin: c.admin, plan: plan, validateOnly: true}
	var drifts []Drift
	for _, drift := range plan.Drift {
		if drift.Action != Create {
			drifts = append(drifts, drift)
			continue
		}
		expected, err := creator.create(ctx, plan.topic(drift.Topic))
		if drift.Refusal, err = refusal(err); err != nil {
			return fmt.Errorf("validating %s: %w", drift.Topic, err)
		}
		drifts = append(append(drifts, drift), expected...)
	}
	plan.Drift = drifts
	return nil
}

func (p *Plan) topic(name string) topics.Topic {
	return p.declared[slices.Index(p.declared.Names(), name)]
}

// refusal splits an error into Kafka's firm no to one change, and any other failure.
func refusal(err error) (string, error) {
	if _, answered := errors.AsType[*kerr.Error](err); answered && !kafka.Temporary(err) {
		return err.Error(), nil
	}
	return "", err
}

// explained adds the broker's own words to its error code.
func explained(err error, message string) error {
	if err == nil || message == "" {
		return err
	}
	return fmt.Errorf("%w (%s)", err, message)
}

func (c *Cluster) alter(ctx context.Context, drift Drift) error {
	replies, err := c.admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: drift.Setting, Value: &drift.Want}}, drift.Topic)
	for _, reply := range replies {
		err = errors.Join(err, explained(reply.Err, reply.ErrMessage))
	}
	return err
}

func (c *Cluster) addPartitions(ctx context.Context, drift Drift) error {
	replies, err := c.admin.UpdatePartitions(ctx, int(number(drift.Want)), drift.Topic)
	return errors.Join(err, explained(replies[drift.Topic].Err, replies[drift.Topic].ErrMessage))
}
