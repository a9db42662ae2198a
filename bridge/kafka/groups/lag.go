// Package groups reads and resets the offsets of consumer groups.
package groups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// NoOffset stands for an offset that a group has never committed.
const NoOffset = -1

// Offsets reads and resets those of a cluster's groups.
type Offsets struct{ *read.Reader }

// Position is where a group stands in a partition.
type Position struct {
	kafka.TopicPartition
	Committed int64 `json:"committed"`
	// Start is the oldest offset that retention has left, and End the next to be written.
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// next is the offset that the group would read next, if it starts from the
// earliest wherever it has no offset that the partition holds.
func (p Position) next() int64 {
	if p.Committed > p.End {
		return p.Start
	}
	return max(p.Committed, p.Start)
}

// Lag is how far a group is behind in a topic.
type Lag struct {
	Group string `json:"group"`
	Topic string `json:"topic"`
	// Members counts the group's consumers that are connected.
	Members int `json:"members"`
	// Committed is false if the group reads the topic but has never committed in it.
	Committed bool `json:"committed"`
	// Lag counts the records that it has yet to commit, at most.
	Lag int64 `json:"lag"`
	// Uncommitted is the part of Lag in partitions where it has no commit. Kafka
	// cannot tell whether it will read those records, or started after them.
	Uncommitted int64 `json:"uncommitted"`
	// Expired counts those that retention removed before it read them.
	Expired    int64      `json:"expired"`
	Partitions []Position `json:"partitions"`
}

func (l *Lag) add(p Position) {
	l.Partitions, l.Lag = append(l.Partitions, p), l.Lag+p.End-p.next()
	if p.Committed == NoOffset {
		l.Uncommitted += p.End - p.Start
		return
	}
	l.Committed = true
	l.Expired += max(p.Start-p.Committed, 0)
}

// Lag reports on each group, or on the named ones, in those of the topics that
// it has committed in or subscribes to.
func (g Offsets) Lag(ctx context.Context, topics []string, names ...string) ([]Lag, error) {
	groups, err := g.describe(ctx, names)
	if err != nil {
		return nil, err
	}
	// After the commits, so that none of them is past the end.
	spans, err := g.Spans(ctx, topics, kafka.Earliest, kafka.Latest)
	if err != nil {
		return nil, err
	}
	lags := []Lag{}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		group := groups[name]
		for _, span := range spans {
			if !group.hasCommitted(span.Topic) && !slices.Contains(group.subscribed, span.Topic) {
				continue
			}
			if span.Partition == 0 {
				lags = append(lags, Lag{Group: name, Topic: span.Topic, Members: group.members})
			}
			lags[len(lags)-1].add(group.position(span))
		}
	}
	return lags, nil
}

// group is what Kafka knows of a consumer group.
type group struct {
	members    int
	subscribed []string
	offsets    kadm.OffsetResponses
}

func (g *group) position(span read.Span) Position {
	p := Position{span.TopicPartition, NoOffset, span.From, span.To}
	if offset, found := g.offsets.Lookup(span.Topic, int32(span.Partition)); found {
		p.Committed = offset.At
		if span.Replaces(offset.Metadata, offset.LeaderEpoch) { // The library then starts over.
			p.Committed = p.Start
		}
	}
	return p
}

func (g *group) hasCommitted(topic string) bool {
	for _, offset := range g.offsets[topic] {
		if offset.At != NoOffset {
			return true
		}
	}
	return false
}

// describe returns the named groups, or else all consumer groups. The number of
// requests does not grow with theirs.
func (g Offsets) describe(ctx context.Context, names []string) (map[string]*group, error) {
	listed, err := g.Admin.ListGroups(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing groups: %w", err)
	}
	if len(names) == 0 {
		names = slices.DeleteFunc(listed.Groups(), func(name string) bool { return cmp.Or(listed[name].ProtocolType, "consumer") != "consumer" })
	}
	groups := map[string]*group{}
	err = kafka.Retry(ctx, func() error {
		for name, fetched := range g.Admin.FetchManyOffsets(ctx, names...) {
			if err := cmp.Or(fetched.Err, fetched.Fetched.Error()); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
				return fmt.Errorf("reading the offsets of group %q: %w", name, err)
			}
			groups[name] = &group{offsets: fetched.Fetched}
		}
		return nil
	})
	if err == nil {
		err = g.addMembers(ctx, groups, listed)
	}
	return groups, err
}

// addMembers asks about each running group in the protocol that it speaks.
func (g Offsets) addMembers(ctx context.Context, groups map[string]*group, listed kadm.ListedGroups) error {
	var classic, modern []string
	for name := range groups {
		switch listing, exists := listed[name]; {
		case !exists || listing.State == "Empty":
		case listing.GroupType == "consumer":
			modern = append(modern, name)
		default:
			classic = append(classic, name)
		}
	}
	if len(classic) > 0 {
		described, err := g.Admin.DescribeGroups(ctx, classic...)
		if err != nil {
			return fmt.Errorf("describing groups: %w", err)
		}
		for _, name := range classic {
			description := described[name]
			groups[name].members, groups[name].subscribed = len(description.Members), description.JoinTopics()
		}
	}
	if len(modern) > 0 {
		described, err := g.Admin.DescribeConsumerGroups(ctx, modern...)
		if err != nil {
			return fmt.Errorf("describing groups: %w", err)
		}
		for _, name := range modern {
			description := described[name]
			groups[name].members, groups[name].subscribed = len(description.Members), append(description.SubscribedTopics(), description.AssignedPartitions().Topics()...)
		}
	}
	return nil
}
