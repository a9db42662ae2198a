package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/hookbus/hookbus/bridge/kafka"
)

// NoOffset stands for an offset that a group has never committed.
const NoOffset = -1

// Position is where a group stands in a partition.
type Position struct {
	kafka.TopicPartition
	Committed int64 `json:"committed"`
	// Start is the oldest offset that retention has left, and End the next to be written.
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// next is the offset that the group would read next, if it starts from the earliest.
func (p Position) next() int64 { return min(max(p.Committed, p.Start), p.End) }

// Lag is how far a group is behind in a topic.
type Lag struct {
	Group string `json:"group"`
	Topic string `json:"topic"`
	// Lag counts the records that it has yet to commit.
	Lag int64 `json:"lag"`
	// Expired counts those that retention removed before it did.
	Expired    int64      `json:"expired"`
	Partitions []Position `json:"partitions"`
}

// Lag reports on each group, or on the named ones, in those of the topics in
// which it has committed an offset.
func (c *Cluster) Lag(ctx context.Context, topics []string, groups ...string) ([]Lag, error) {
	ends, err := c.ends(ctx, topics)
	if err != nil {
		return nil, err
	}
	if len(groups) == 0 {
		listed, err := c.old.ListGroups(ctx, new(kafkago.ListGroupsRequest))
		if err == nil {
			err = listed.Error
		}
		if err != nil {
			return nil, fmt.Errorf("listing groups: %w", err)
		}
		for _, group := range listed.Groups {
			if group.ProtocolType == "consumer" || group.ProtocolType == "" {
				groups = append(groups, group.GroupID)
			}
		}
	}
	lags := []Lag{}
	for _, group := range slices.Sorted(slices.Values(groups)) {
		positions, err := c.positions(ctx, group, ends)
		if err != nil {
			return nil, err
		}
		for _, p := range inConsumedTopics(positions) {
			if p.Partition == 0 {
				lags = append(lags, Lag{Group: group, Topic: p.Topic})
			}
			lag := &lags[len(lags)-1]
			lag.Partitions, lag.Lag = append(lag.Partitions, p), lag.Lag+p.End-p.next()
			if p.Committed != NoOffset {
				lag.Expired += max(p.Start-p.Committed, 0)
			}
		}
	}
	return lags, nil
}

// ends returns the start and end of each partition, in order.
func (c *Cluster) ends(ctx context.Context, topics []string) ([]Position, error) {
	spans, err := c.pool.Spans(ctx, topics, kafka.Earliest)
	ends := make([]Position, len(spans))
	for i, span := range spans {
		ends[i] = Position{span.TopicPartition, NoOffset, span.From, span.To}
	}
	return ends, err
}

// positions adds a group's offsets to a copy of ends.
func (c *Cluster) positions(ctx context.Context, group string, ends []Position) ([]Position, error) {
	request := &kafkago.OffsetFetchRequest{GroupID: group, Topics: map[string][]int{}}
	for _, p := range ends {
		request.Topics[p.Topic] = append(request.Topics[p.Topic], p.Partition)
	}
	positions := slices.Clone(ends)
	err := kafka.Retry(ctx, func() error {
		reply, err := c.old.OffsetFetch(ctx, request)
		if err != nil {
			return err
		}
		err = reply.Error
		for i := range positions {
			for _, partition := range reply.Topics[positions[i].Topic] {
				if partition.Partition == positions[i].Partition {
					positions[i].Committed, err = partition.CommittedOffset, cmp.Or(err, partition.Error)
				}
			}
		}
		return err
	})
	if err != nil && !errors.Is(err, kafkago.GroupIdNotFound) {
		return nil, fmt.Errorf("reading the offsets of group %q: %w", group, err)
	}
	return positions, nil
}

// inConsumedTopics keeps the topics in which the group has committed anything.
func inConsumedTopics(positions []Position) []Position {
	consumed := map[string]bool{}
	for _, p := range positions {
		consumed[p.Topic] = consumed[p.Topic] || p.Committed != NoOffset
	}
	return slices.DeleteFunc(positions, func(p Position) bool { return !consumed[p.Topic] })
}
