package admin

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/describegroups"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	// Running is set where the group is seen to have members. For groups on
	// Kafka's newer consumer protocol, only Execute can tell.
	Running bool   `json:"running"`
	Moves   []Move `json:"moves"`
}

// PlanReset works out a reset to a moment. With onlyConsumed, it leaves out the
// topics in which the group has never committed.
func (c *Cluster) PlanReset(ctx context.Context, group string, topics []string, onlyConsumed bool, to kafka.Moment) (*Reset, error) {
	targets, err := c.pool.Offsets(ctx, topics, to)
	if err != nil {
		return nil, err
	}
	return c.planReset(ctx, group, topics, onlyConsumed, func(p Position) (int64, bool) {
		return targets[p.TopicPartition], to != kafka.Latest && p.Start > 0 && targets[p.TopicPartition] <= p.Start
	})
}

// PlanUndo works out a reset to the offsets that SaveBefore wrote.
func (c *Cluster) PlanUndo(ctx context.Context, group string, saved io.Reader) (*Reset, error) {
	reader := csv.NewReader(transform.NewReader(saved, unicode.BOMOverride(transform.Nop)))
	reader.FieldsPerRecord = 3
	rows, err := reader.ReadAll()
	if err != nil || len(rows) == 0 {
		return nil, fmt.Errorf("each line must be topic,partition,offset: %w", cmp.Or(err, io.ErrUnexpectedEOF))
	}
	var topics []string
	targets := map[kafka.TopicPartition]int64{}
	for i, row := range rows {
		partition, errPartition := strconv.Atoi(row[1])
		offset, errOffset := strconv.ParseInt(row[2], 10, 64)
		if errPartition != nil || errOffset != nil || offset < NoOffset {
			return nil, fmt.Errorf("line %d must be topic,partition,offset", i+1)
		}
		targets[kafka.TopicPartition{Topic: row[0], Partition: partition}] = offset
		if !slices.Contains(topics, row[0]) {
			topics = append(topics, row[0])
		}
	}
	return c.planReset(ctx, group, topics, false, func(p Position) (int64, bool) {
		target, listed := targets[p.TopicPartition]
		if !listed {
			return p.Committed, false
		}
		return target, target != NoOffset && target < p.Start
	})
}

func (c *Cluster) planReset(ctx context.Context, group string, topics []string, onlyConsumed bool, target func(Position) (offset int64, truncated bool)) (*Reset, error) {
	ends, err := c.ends(ctx, topics)
	if err != nil {
		return nil, err
	}
	positions, err := c.positions(ctx, group, ends)
	if err != nil {
		return nil, err
	}
	if onlyConsumed {
		if positions = inConsumedTopics(positions); len(positions) == 0 {
			return nil, fmt.Errorf("the group %q has no offsets in these topics; check its name with `hookbus lag`, or name a --topic", group)
		}
	}
	reset := &Reset{Group: group, Running: c.hasMembers(ctx, group)}
	for _, before := range positions {
		after, truncated := before, false
		if after.Committed, truncated = target(before); after.Committed != NoOffset {
			after.Committed = after.next()
		}
		reset.Moves = append(reset.Moves, Move{before.TopicPartition, before.Committed, after.Committed, before.next() - after.next(), truncated})
	}
	return reset, nil
}

// hasMembers asks at the protocol level, as Client.DescribeGroups fails on the
// member metadata of other clients.
func (c *Cluster) hasMembers(ctx context.Context, group string) bool {
	reply, err := c.old.Transport.RoundTrip(ctx, c.old.Addr, &describegroups.Request{Groups: []string{group}})
	return err == nil && slices.ContainsFunc(reply.(*describegroups.Response).Groups, func(g describegroups.ResponseGroup) bool {
		return len(g.Members) > 0 || strings.EqualFold(g.GroupState, "Stable")
	})
}

// SaveBefore writes the offsets as they are, in the format of Kafka's own tool.
func (r *Reset) SaveBefore(w io.Writer) error {
	rows := make([][]string, len(r.Moves))
	for i, move := range r.Moves {
		rows[i] = []string{move.Topic, strconv.Itoa(move.Partition), strconv.FormatInt(move.Before, 10)}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// Execute makes the reset.
func (c *Cluster) Execute(ctx context.Context, r *Reset) error {
	if r.Running {
		return ErrGroupRunning
	}
	// The broker takes a commit from outside the group only while it has no members.
	commit := &kafkago.OffsetCommitRequest{GroupID: r.Group, GenerationID: -1, Topics: map[string][]kafkago.OffsetCommit{}}
	forget := &kafkago.OffsetDeleteRequest{GroupID: r.Group, Topics: map[string][]int{}}
	for _, move := range r.Moves {
		if move.After != NoOffset {
			commit.Topics[move.Topic] = append(commit.Topics[move.Topic], kafkago.OffsetCommit{Partition: move.Partition, Offset: move.After})
		} else if move.Before != NoOffset {
			forget.Topics[move.Topic] = append(forget.Topics[move.Topic], move.Partition)
		}
	}
	err := kafka.Retry(ctx, func() error { return c.commit(ctx, commit) })
	if err == nil {
		err = kafka.Retry(ctx, func() error { return c.forget(ctx, forget) })
	}
	for _, refusal := range []kafkago.Error{kafkago.UnknownMemberId, kafkago.RebalanceInProgress, kafkago.IllegalGeneration, kafkago.NonEmptyGroup, kafkago.GroupSubscribedToTopic} {
		if errors.Is(err, refusal) {
			return ErrGroupRunning
		}
	}
	return err
}

func (c *Cluster) commit(ctx context.Context, request *kafkago.OffsetCommitRequest) error {
	if len(request.Topics) == 0 {
		return nil
	}
	reply, err := c.old.OffsetCommit(ctx, request)
	if err != nil {
		return err
	}
	for _, partitions := range reply.Topics {
		for _, partition := range partitions {
			err = cmp.Or(err, partition.Error)
		}
	}
	return err
}

func (c *Cluster) forget(ctx context.Context, request *kafkago.OffsetDeleteRequest) error {
	if len(request.Topics) == 0 {
		return nil
	}
	reply, err := c.old.OffsetDelete(ctx, request)
	if err != nil {
		return err
	}
	err = reply.Error
	for _, partitions := range reply.Topics {
		for _, partition := range partitions {
			err = cmp.Or(err, partition.Error)
		}
	}
	return err
}
