package consumer

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookbus/hookbus/bridge/kafka"
)

// noteCommits tells each partition where the group stands in it.
func (s *session) noteCommits(_ context.Context, _ *kgo.Client, response *kmsg.OffsetFetchResponse) error {
	for _, topic := range response.Topics {
		for _, commit := range topic.Partitions {
			p := s.Monitor.partition(topic.Topic, commit.Partition)
			switch {
			case p == nil || commit.ErrorCode != 0 || commit.Offset < 0:
			case p.identity().Replaces(kafka.Text(commit.Metadata), commit.LeaderEpoch):
				p.foreignCommit.Store(true)
				s.Logger.Warn("the group's offset belongs to a deleted topic of the same name; reading from the start",
					"partition", p.id.String(), "offset", commit.Offset)
			default:
				p.gauge.startAt(commit.Offset)
			}
		}
	}
	return nil
}

// chooseStarts ignores a commit that was meant for a topic since deleted.
// Before Kafka 4.2, it can land on the topic that took the name.
func (s *session) chooseStarts(ctx context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	for topic, starts := range offsets {
		for number := range starts {
			if p := s.Monitor.partition(topic, number); p != nil && p.foreignCommit.Swap(false) {
				starts[number] = kgo.NewOffset().AtStart()
			}
		}
	}
	if s.sink != nil {
		return offsets, s.rewind(ctx, offsets)
	}
	return offsets, nil
}

func (p *partition) identity() kafka.TopicIdentity {
	return kafka.TopicIdentity{ClusterID: p.cluster.id, TopicID: p.cluster.topicIDs[p.id.Topic]}
}
