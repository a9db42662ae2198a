package groups

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hookbus/hookbus/bridge/kafka"
)

// ErrGroupRunning refuses a reset that the group's members would overwrite.
var ErrGroupRunning = errors.New("the group is still running; stop all its consumers, wait until they have left, and try again")

// Move is the reset of one partition.
type Move struct {
	kafka.TopicPartition
	Before int64 `json:"before"`
	After  int64 `json:"after"`
	// Events counts the records that will come again; below zero, those skipped.
	Events int64 `json:"events"`
	// Truncated is set where retention has removed records that may have been in range.
	Truncated bool `json:"truncated"`
}

// Reset is a change to a group's offsets, not yet made.
type Reset struct {
	Group string `json:"group"`
	// Running is set where the group has members.
	Running bool   `json:"running"`
	Moves   []Move `json:"moves"`
}

// PlanReset works out a reset to a moment. With onlyConsumed, it leaves out the
// topics in which the group has never committed.
func (g Offsets) PlanReset(ctx context.Context, group string, topics []string, onlyConsumed bool, to kafka.Moment) (*Reset, error) {
	spans, err := g.Spans(ctx, topics, to, kafka.Latest)
	if err != nil {
		return nil, err
	}
	targets := map[kafka.TopicPartition]int64{}
	for _, span := range spans {
		targets[span.TopicPartition] = span.From
	}
	return g.planReset(ctx, group, topics, onlyConsumed, func(p Position) (int64, bool) {
		return targets[p.TopicPartition], to != kafka.Latest && p.Start > 0 && targets[p.TopicPartition] <= p.Start
	})
}

func (g Offsets) planReset(ctx context.Context, name string, topics []string, onlyConsumed bool, target func(Position) (offset int64, truncated bool)) (*Reset, error) {
	groups, err := g.describe(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	spans, err := g.Spans(ctx, topics, kafka.Earliest, kafka.Latest)
	if err != nil {
		return nil, err
	}
	group := groups[name]
	reset := &Reset{Group: name, Running: group.members > 0}
	for _, span := range spans {
		if onlyConsumed && !group.hasCommitted(span.Topic) {
			continue
		}
		before := group.position(span)
		after, truncated := before, false
		if after.Committed, truncated = target(before); after.Committed != NoOffset {
			after.Committed = after.next()
		}
		reset.Moves = append(reset.Moves, Move{before.TopicPartition, before.Committed, after.Committed, before.next() - after.next(), truncated})
	}
	if len(reset.Moves) == 0 {
		return nil, fmt.Errorf("the group %q has no offsets in these topics; check its name with `hookbus lag`, or name a --topic", name)
	}
	return reset, nil
}

// Execute makes the reset.
func (g Offsets) Execute(ctx context.Context, r *Reset) error {
	if r.Running {
		return ErrGroupRunning
	}
	var commit kadm.Offsets
	var forget kadm.TopicsSet
	for _, move := range r.Moves {
		if move.After != NoOffset {
			commit.AddOffset(move.Topic, int32(move.Partition), move.After, -1)
		} else if move.Before != NoOffset {
			forget.Add(move.Topic, int32(move.Partition))
		}
	}
	var err error
	if len(commit) > 0 { // The broker takes a commit from outside the group only while it has no members.
		err = kafka.Retry(ctx, func() error { return g.Admin.CommitAllOffsets(ctx, r.Group, commit) })
	}
	if len(forget) > 0 && err == nil {
		err = kafka.Retry(ctx, func() error {
			deleted, err := g.Admin.DeleteOffsets(ctx, r.Group, forget)
			deleted.EachError(func(_ string, _ int32, refusal error) { err = cmp.Or(err, refusal) })
			return err
		})
	}
	for _, refusal := range []error{kerr.UnknownMemberID, kerr.RebalanceInProgress, kerr.IllegalGeneration, kerr.NonEmptyGroup, kerr.GroupSubscribedToTopic} {
		if errors.Is(err, refusal) {
			return ErrGroupRunning
		}
	}
	return err
}
