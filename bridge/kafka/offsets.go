package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol/listoffsets"

	"github.com/hookbus/hookbus/bridge/internal/pause"
)

// TopicPartition is a partition of a topic.
type TopicPartition struct {
	Topic     string `json:"topic"`
	Partition int    `json:"partition"`
}

func (p TopicPartition) String() string { return fmt.Sprintf("%s/%d", p.Topic, p.Partition) }

// Compare orders places by topic, then partition.
func (p TopicPartition) Compare(other TopicPartition) int {
	return cmp.Or(cmp.Compare(p.Topic, other.Topic), cmp.Compare(p.Partition, other.Partition))
}

// Span is the offsets of a partition from From up to, but not including, To.
type Span struct {
	TopicPartition
	From, To int64
}

// Spans returns what each partition holds from a moment until now, in order of place.
func (p *Pool) Spans(ctx context.Context, topics []string, from Moment) ([]Span, error) {
	starts, err := p.Offsets(ctx, topics, from)
	if err != nil {
		return nil, err
	}
	return p.SpansFrom(ctx, topics, starts)
}

// SpansFrom is Spans from given offsets, and from 0 in a partition that has none.
func (p *Pool) SpansFrom(ctx context.Context, topics []string, starts map[TopicPartition]int64) ([]Span, error) {
	ends, err := p.Offsets(ctx, topics, Latest)
	if err != nil {
		return nil, err
	}
	var spans []Span
	for _, place := range slices.SortedFunc(maps.Keys(ends), TopicPartition.Compare) {
		spans = append(spans, Span{place, starts[place], ends[place]})
	}
	return spans, nil
}

// Offsets returns the offset at a moment in each partition of the topics.
func (p *Pool) Offsets(ctx context.Context, topics []string, moment Moment) (map[TopicPartition]int64, error) {
	if moment < 0 {
		return p.listOffsets(ctx, topics, moment)
	}
	// Where nothing is as late, the answer is the end. It is read first, so that
	// a record that arrives in between is not stepped over.
	offsets, err := p.listOffsets(ctx, topics, Latest)
	if err != nil {
		return nil, err
	}
	timed, err := p.listOffsets(ctx, topics, moment)
	for place, offset := range timed {
		if offset >= 0 {
			offsets[place] = offset
		}
	}
	return offsets, err
}

func (p *Pool) listOffsets(ctx context.Context, topics []string, moment Moment) (offsets map[TopicPartition]int64, err error) {
	err = Retry(ctx, func() error {
		layout, err := p.Metadata(ctx, topics)
		if err != nil {
			return err
		}
		requests, err := offsetRequests(layout, moment)
		if err != nil {
			return err
		}
		offsets = map[TopicPartition]int64{}
		for leader, request := range requests {
			reply, err := p.RoundTrip(ctx, leader, request)
			if err != nil {
				return err
			}
			for _, topic := range reply.(*listoffsets.Response).Topics {
				for _, partition := range topic.Partitions {
					place := TopicPartition{topic.Topic, int(partition.Partition)}
					if err := ErrorOf(partition.ErrorCode); err != nil {
						return fmt.Errorf("%s: %w", place, err)
					}
					offsets[place] = partition.Offset
				}
			}
		}
		return nil
	})
	return offsets, err
}

// offsetRequests makes one request for each leader.
func offsetRequests(layout *Metadata, moment Moment) (map[string]*listoffsets.Request, error) {
	requests := map[string]*listoffsets.Request{}
	for name, topic := range layout.Topics {
		if topic.Err != nil {
			return nil, fmt.Errorf("%s: %w", name, topic.Err)
		}
		byLeader := map[string][]listoffsets.RequestPartition{}
		for i := range topic.Partitions {
			leader, err := layout.Leader(name, i)
			if err != nil {
				return nil, err
			}
			byLeader[leader] = append(byLeader[leader], listoffsets.RequestPartition{Partition: int32(i), CurrentLeaderEpoch: -1, Timestamp: int64(moment)})
		}
		for leader, partitions := range byLeader {
			if requests[leader] == nil {
				requests[leader] = &listoffsets.Request{ReplicaID: -1}
			}
			requests[leader].Topics = append(requests[leader].Topics, listoffsets.RequestTopic{Topic: name, Partitions: partitions})
		}
	}
	return requests, nil
}

// Retry repeats a read for about three seconds while it fails in a way that
// passes, as during an election.
func Retry(ctx context.Context, read func() error) error {
	began, wait := time.Now(), pause.Backoff{Next: 25 * time.Millisecond, Max: 500 * time.Millisecond}
	for {
		if err := read(); err == nil || !Temporary(err) || time.Since(began) > 3*time.Second || !wait.Wait(ctx) {
			return err
		}
	}
}
