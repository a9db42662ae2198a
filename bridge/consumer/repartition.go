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

// findRepartitioning returns, for each topic, a function that says when its keys last moved
// to other partitions. That is zero if no record of that time is left. It reads when first called.
func (s *session) findRepartitioning(ctx context.Context) map[string]func() time.Time {
	now, found := time.Now(), map[string]func() time.Time{}
	for topic, partitions := range s.cluster.partitions {
		found[topic] = sync.OnceValue(func() time.Time {
			if partitions == 1 {
				return time.Time{}
			}
			at, err := s.repartitionedAt(ctx, topic, now)
			if err != nil && ctx.Err() == nil {
				s.warn("reading from Kafka", fmt.Errorf("partitions may have been added, so earlier events are of unknown order: %w", err), "topic", topic)
				return now
			}
			return at
		})
	}
	return found
}

// repartitionedAt goes by the records, as Kafka does not say. If any of the oldest is
// misplaced, then the last partition was added since, and before its own first record.
func (s *session) repartitionedAt(ctx context.Context, topic string, now time.Time) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*checkTimeout)
	defer cancel()
	reader, err := read.Open(s.connection(), kafka.ConsumerID)
	if err != nil {
		return now, err
	}
	defer reader.Close()
	spans, err := reader.Spans(ctx, []string{topic}, kafka.Earliest, kafka.Latest)
	if err != nil {
		return now, err
	}
	for i := range spans {
		spans[i].To = min(spans[i].To, spans[i].From+int64(sampled/len(spans)+1))
	}
	moved, at := false, now
	err = history.Scanner{Reader: reader, Unordered: true, FetchBytes: 1 << 20}.Scan(ctx, spans, func(record read.Record) error {
		moved = moved || misplaced(record, len(spans))
		if added := record.Published.Add(sequence.PublishSkew); record.Partition == len(spans)-1 && added.Before(at) {
			at = added
		}
		return nil
	})
	if !moved {
		at = time.Time{}
	}
	return at, err
}
