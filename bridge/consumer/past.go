package consumer

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// sampled is how many of a topic's oldest records are looked at. Adding partitions moves half of the keys, or more.
const sampled = 512

// misplaced reports whether a record's key belongs to another partition, of so many. Keyless records belong anywhere.
func misplaced(record read.Record, partitions int) bool {
	return partitions > 0 && len(record.Key) > 0 && kafka.Partition(record.Key, partitions) != record.Partition
}

// past is what a topic's oldest records show. Each function reads them when it is first called.
type past struct {
	// repartitioned is when its keys last moved to other partitions, or zero if no record of that time is left.
	repartitioned func() time.Time
	// unscoped says whether an earlier release wrote to it, which keyed every event by its subject.
	unscoped func() bool
}

func (s *session) studyTopics(ctx context.Context) map[string]past {
	now, found := time.Now(), map[string]past{}
	for topic, partitions := range s.cluster.partitions {
		study := func() (movedAt time.Time, unscoped bool) {
			if partitions == 1 {
				return time.Time{}, false
			}
			movedAt, unscoped, err := s.readOldest(ctx, topic, now)
			if err != nil && ctx.Err() == nil {
				s.warn("reading from Kafka", fmt.Errorf("keys may have moved, so earlier events are of unknown order: %w", err), "topic", topic)
				return now, true
			}
			return movedAt, unscoped
		}
		found[topic] = past{
			repartitioned: sync.OnceValue(func() time.Time { at, _ := study(); return at }),
			unscoped:      sync.OnceValue(func() bool { _, unscoped := study(); return unscoped }),
		}
	}
	return found
}

// readOldest goes by the records, as Kafka does not say when partitions were added. If any of the
// oldest is misplaced, then the last partition was added since, and before its own first record.
// The bridge's replicas take some seconds more to learn of it.
func (s *session) readOldest(ctx context.Context, topic string, now time.Time) (movedAt time.Time, unscoped bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 3*checkTimeout)
	defer cancel()
	reader, err := read.Open(s.connection(), kafka.ConsumerID)
	if err != nil {
		return now, false, err
	}
	defer reader.Close()
	spans, err := reader.Spans(ctx, []string{topic}, kafka.Earliest, kafka.Latest)
	if err != nil {
		return now, false, err
	}
	for i := range spans {
		spans[i].To = min(spans[i].To, spans[i].From+int64(sampled/len(spans)+1))
	}
	moved, at := false, now
	err = history.Scanner{Reader: reader, Unordered: true, FetchBytes: 1 << 20}.Scan(ctx, spans, func(record read.Record) error {
		moved = moved || misplaced(record, len(spans))
		if record.Partition == len(spans)-1 && record.Published.Before(at) {
			at = record.Published
		}
		e, err := record.Attributes()
		unscoped = unscoped || err == nil && e.Unscoped()
		return nil
	})
	if !moved {
		return time.Time{}, unscoped, err
	}
	return at.Add(sequence.PublishSkew), unscoped, err
}
