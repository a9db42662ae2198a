package groups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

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

// deadLetters returns the dead-letter topic that the group's commits in a topic name. Any client can write those.
func (g *group) deadLetters(topic string) (named string) {
	for _, offset := range g.offsets[topic] {
		if name, _ := kafka.CutDeadLetters(offset.Metadata); topicName.MatchString(name) {
			named = max(named, name)
		}
	}
	return named
}

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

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
