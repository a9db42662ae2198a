package consumer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
)

const (
	checkEvery = 5 * time.Second
	// checkTimeout leaves time to pass over a silent broker or two.
	checkTimeout = 10 * time.Second
	// stallAfter is how long work may stand before the log says why.
	stallAfter = 30 * time.Second
)

// cluster says which topics a session reads.
type cluster struct {
	id string
	// topicIDs and partitions have those that exist.
	topicIDs   map[string]kafka.TopicID
	partitions map[string]int
}

// describe asks Kafka, never a cache, and reports the topics that are missing.
func (s *session) describe(ctx context.Context) (cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	names := slices.DeleteFunc(append(slices.Clone(s.Topics), s.DeadLetterTopic), func(name string) bool { return name == "" })
	response, err := kafka.MetadataRequest(names).RequestWith(ctx, s.client)
	if err != nil {
		return cluster{}, err
	}
	c, missing := cluster{topicIDs: map[string]kafka.TopicID{}, partitions: map[string]int{}}, []string(nil)
	if response.ClusterID != nil {
		c.id = *response.ClusterID
	}
	for _, topic := range response.Topics {
		switch name, err := *topic.Topic, kerr.ErrorForCode(topic.ErrorCode); {
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			missing = append(missing, name)
			s.warn("waiting for the topics", fmt.Errorf("%s does not exist", name), "topic", name)
		case err != nil:
			return cluster{}, fmt.Errorf("%s: %w", name, err)
		case name != s.DeadLetterTopic:
			c.topicIDs[name], c.partitions[name] = topic.TopicID, len(topic.Partitions)
		}
	}
	slices.Sort(missing)
	s.Monitor.noteMissing(missing)
	return c, nil
}

// changeFrom returns nil if the same topics are there as before.
func (c cluster) changeFrom(before cluster, topics []string) error {
	if c.id != before.id {
		return fmt.Errorf("%w: the brokers belong to another cluster", errStartOver)
	}
	for _, topic := range topics {
		id, exists := c.topicIDs[topic]
		switch oldID, existed := before.topicIDs[topic]; {
		case exists && !existed:
			return fmt.Errorf("%w: %s was created", errStartOver, topic)
		case existed && !exists:
			return fmt.Errorf("%w: %s was deleted", errStartOver, topic)
		case id != oldID:
			return fmt.Errorf("%w: %s was deleted and created again", errStartOver, topic)
		case c.partitions[topic] > before.partitions[topic]:
			return fmt.Errorf("%w: %s has more partitions", errStartOver, topic)
		}
	}
	return nil
}

// watch checks from outside on what the client does by itself, so that no stall is silent.
func (s *session) watch(ctx context.Context) {
	lastJoined := time.Now()
	for wait := time.Second; pause.For(ctx, wait); {
		if len(s.cluster.topicIDs) > 0 { // Otherwise there is nothing to do but wait for one.
			wait = checkEvery
		}
		err := s.check(ctx)
		if ctx.Err() != nil {
			return
		}
		s.Monitor.reachable.Store(err == nil)
		switch {
		case errors.Is(err, errStartOver), err != nil && needsPerson(err):
			s.end(err)
		case err != nil:
			s.warn("reading from Kafka", err)
		}
		if s.Monitor.joined.Load() || len(s.cluster.topicIDs) == 0 {
			lastJoined = time.Now()
		} else if waited := time.Since(lastJoined); waited > stallAfter {
			s.warn("joining the group", fmt.Errorf("no assignment after %s", waited.Round(time.Second)))
		}
		for _, p := range s.Monitor.assigned() {
			p.reportStall()
		}
	}
}

func (s *session) check(ctx context.Context) error {
	now, err := s.describe(ctx)
	if err != nil {
		return err
	}
	if err := now.changeFrom(s.cluster, s.Topics); err != nil {
		return err
	}
	if err := s.measure(ctx); err != nil || s.sink == nil {
		return err
	}
	return s.auditSink(ctx)
}

// measure learns where the assigned partitions begin and end, and starts over if
// one has records that the client is not fetching.
func (s *session) measure(ctx context.Context) error {
	partitions := s.Monitor.assigned()
	if len(partitions) == 0 {
		return nil
	}
	var topics []string
	for _, p := range partitions {
		topics = append(topics, p.id.Topic)
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	admin := kadm.NewClient(s.client)
	var lists [3]kadm.ListedOffsets
	var failure error // It may concern only other members' partitions.
	for i, list := range []func(context.Context, ...string) (kadm.ListedOffsets, error){admin.ListStartOffsets, admin.ListCommittedOffsets, admin.ListEndOffsets} {
		var err error
		if lists[i], err = list(ctx, slices.Compact(slices.Clone(topics))...); failure == nil {
			failure = err
		}
	}
partitions:
	for _, p := range partitions {
		var offsets [len(lists)]int64
		for i, list := range lists {
			listed, found := list.Lookup(p.id.Topic, int32(p.id.Partition))
			if !found || listed.Err != nil {
				s.warn("reading from Kafka", errors.Join(errors.New("the partition's leader does not answer"), listed.Err, failure), "partition", p.id.String())
				continue partitions
			}
			offsets[i] = listed.Offset
		}
		if starved := p.gauge.measure(offsets[0], offsets[1], offsets[2], p.hungry()); starved > stallAfter {
			return fmt.Errorf("%w: %s has records, but none was fetched for %s", errStartOver, p.id, starved.Round(time.Second))
		}
	}
	return nil
}
