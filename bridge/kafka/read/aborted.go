package read

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// PastAborted returns the offset that follows the aborted records at the start of a span, which is From if there are none.
// A consumer passes over those in silence, and can see their marker only once every transaction before it has ended.
func (r *Reader) PastAborted(ctx context.Context, span Span) (int64, error) {
	metadata, err := r.Admin.Metadata(ctx, span.Topic)
	if err != nil {
		return span.From, err
	}
	topic, partition := kmsg.NewFetchRequestTopic(), kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = int32(span.Partition), span.From, 8<<20
	topic.Topic, topic.TopicID, topic.Partitions = span.Topic, metadata.Topics[span.Topic].ID, append(topic.Partitions, partition)
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.Topics = 1, append(request.Topics, topic) // It is read_committed.
	leader := metadata.Topics[span.Topic].Partitions[partition.Partition].Leader
	response, err := request.RequestWith(ctx, r.client.Broker(int(leader)))
	if err != nil || len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return span.From, err
	}
	fetched, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		Offset: span.From, IsolationLevel: kgo.ReadCommitted(), KeepControlRecords: true, Topic: span.Topic, Partition: partition.Partition,
	}, &response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	if len(fetched.Records) > 0 {
		next = fetched.Records[0].Offset
	}
	return max(next, span.From), fetched.Err
}
