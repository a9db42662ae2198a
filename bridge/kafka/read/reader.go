// Package read finds out which topics and offsets a cluster has, and decodes its records.
package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/kafka"
)

// metadataAge is how long an answer about topics and their leaders is reused.
const metadataAge = 250 * time.Millisecond

// retryFor is short, so that a caller hears the cause of a failure before its
// own deadline, and long enough to get past a broker that says nothing.
const retryFor = 8 * time.Second

// Reader finds offsets in a cluster. It is safe for concurrent use.
type Reader struct {
	Admin *kadm.Client
	// Missing, if set, is told of each topic that does not exist, which is then
	// left out. Otherwise such a topic is an error.
	Missing func(topic string)

	client     *kgo.Client
	connection kafka.Connection
	clientID   string

	mu    sync.Mutex
	seeds []string
}

// Open returns a reader, which connects on first use.
func Open(connection kafka.Connection, clientID string) (r *Reader, err error) {
	r = &Reader{connection: connection, clientID: clientID, seeds: connection.Brokers}
	if r.client, err = r.NewClient(kgo.RetryTimeout(retryFor)); err != nil {
		return nil, err
	}
	r.Admin = kadm.NewClient(r.client)
	return r, nil
}

// NewClient returns a client of its own, for fetching records.
func (r *Reader) NewClient(options ...kgo.Opt) (*kgo.Client, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.connection.NewClient(r.clientID, append(options, kgo.SeedBrokers(r.seeds...), kgo.MetadataMinAge(metadataAge))...)
}

// describe asks about topics. franz-go keeps returning to its seed brokers, so a
// silent one would delay every scan. The live brokers take their place for as
// long as they answer.
func (r *Reader) describe(ctx context.Context, topics []string) (kadm.Metadata, error) {
	metadata, err := r.Admin.Metadata(ctx, topics...)
	var seeds []string
	for _, broker := range metadata.Brokers {
		seeds = append(seeds, kafka.Address(broker.Host, broker.Port))
	}
	if len(seeds) == 0 {
		seeds = r.connection.Brokers
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() == nil && !slices.Equal(seeds, r.seeds) {
		r.seeds, err = seeds, cmp.Or(err, r.client.UpdateSeedBrokers(seeds...))
	}
	return metadata, err
}

// Topics lists those that the user may see, and says which cluster has them.
func (r *Reader) Topics(ctx context.Context) (clusterID string, topics []string, err error) {
	metadata, err := r.Admin.Metadata(ctx)
	if err != nil {
		return "", nil, fmt.Errorf("asking Kafka for its topics: %w", err)
	}
	metadata.Topics.FilterInternal()
	return metadata.Cluster, metadata.Topics.Names(), nil
}

// Close releases the connections.
func (r *Reader) Close() { r.Admin.Close() }

// Span is the offsets of a partition from From up to, but not including, To.
type Span struct {
	kafka.TopicPartition
	kafka.TopicIdentity
	From, To int64
}

// Log names the span's partition, apart from any other that has had its name. Databases store it.
func (s Span) Log() string { return s.String() + " " + s.CommitMetadata() }

// Spans returns what each partition holds from one moment until another,
// sorted by topic and partition.
func (r *Reader) Spans(ctx context.Context, topics []string, from, until kafka.Moment) ([]Span, error) {
	spans, missing, err := r.Existing(ctx, topics, from, until)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 && (r.Missing == nil || len(spans) == 0) {
		return nil, fmt.Errorf("no such topic: %s", strings.Join(missing, ", "))
	}
	for _, topic := range missing {
		r.Missing(topic)
	}
	return spans, nil
}

// Existing is Spans, but returns the topics that do not exist instead of failing.
func (r *Reader) Existing(ctx context.Context, topics []string, from, until kafka.Moment) (spans []Span, missing []string, err error) {
	if len(topics) == 0 { // To Kafka, no topic means all of them.
		return nil, nil, nil
	}
	err = kafka.Retry(ctx, func() error {
		spans, missing = nil, nil
		metadata, err := r.describe(ctx, topics)
		if err != nil {
			return err
		}
		for _, topic := range metadata.Topics.Sorted() {
			if errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
				missing = append(missing, topic.Topic)
			} else if topic.Err != nil {
				return fmt.Errorf("%s: %w", topic.Topic, topic.Err)
			}
			identity := kafka.TopicIdentity{ClusterID: metadata.Cluster, TopicID: kafka.TopicID(topic.ID)}
			for partition := range len(topic.Partitions) {
				spans = append(spans, Span{TopicPartition: kafka.TopicPartition{Topic: topic.Topic, Partition: partition}, TopicIdentity: identity})
			}
		}
		// The ends come first. Where nothing is as late as a moment, its offset is
		// then one that a record arriving in between cannot have passed.
		err = r.offsets(ctx, spans, kafka.Latest, func(s *Span, offset int64) { s.From, s.To = offset, offset })
		if err == nil && until != kafka.Latest {
			err = r.offsets(ctx, spans, until, func(s *Span, offset int64) { s.From, s.To = min(s.To, offset), min(s.To, offset) })
		}
		if err == nil && from != kafka.Latest {
			err = r.offsets(ctx, spans, from, func(s *Span, offset int64) { s.From = min(s.To, offset) })
		}
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("asking Kafka for offsets: %w", err)
	}
	return spans, missing, nil
}

// offsets gives set the offset of each span's partition at a moment.
func (r *Reader) offsets(ctx context.Context, spans []Span, moment kafka.Moment, set func(*Span, int64)) (err error) {
	var listed kadm.ListedOffsets
	switch topics := TopicsOf(spans); {
	case len(topics) == 0:
	case moment == kafka.Latest:
		listed, err = r.Admin.ListCommittedOffsets(ctx, topics...)
	case moment == kafka.Earliest:
		listed, err = r.Admin.ListStartOffsets(ctx, topics...)
	default:
		listed, err = r.Admin.ListOffsetsAfterMilli(ctx, int64(moment), topics...)
	}
	if err != nil {
		return err
	}
	for i := range spans {
		offset, found := listed.Lookup(spans[i].Topic, int32(spans[i].Partition))
		if !found {
			offset.Err = kerr.UnknownTopicOrPartition
		}
		if offset.Err != nil {
			return fmt.Errorf("%s: %w", spans[i].TopicPartition, offset.Err)
		}
		set(&spans[i], offset.Offset)
	}
	return nil
}

// TopicsOf returns the sorted names of the spans' topics.
func TopicsOf(spans []Span) (topics []string) {
	for _, span := range spans {
		topics = append(topics, span.Topic)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// Holding returns, of each topic's spans, the one that holds the key.
func Holding(spans []Span, key []byte) []Span {
	partitions := map[string]int{}
	for _, span := range spans {
		partitions[span.Topic]++
	}
	return slices.DeleteFunc(slices.Clone(spans), func(span Span) bool { return span.Partition != kafka.Partition(key, partitions[span.Topic]) })
}
