package payments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	wire "github.com/segmentio/kafka-go/protocol/produce"
	"github.com/twmb/franz-go/pkg/kadm"
	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/topics"
	"github.com/hookbus/hookbus/schema"
)

// Topic is the payments topic, and the way to it.
type Topic struct {
	topics.Topic
	Connection  kafka.Connection
	Compression kafkago.Compression
	// Create says whether to create it if it is missing.
	Create bool
}

// topic is a Topic in use.
type topic struct {
	Topic
	reader *read.Reader
	pool   *kafka.Pool
}

func (t *topic) close() {
	t.reader.Close()
	t.pool.Close()
}

// provision creates the topic if it may, and refuses one that could lose a payment.
func (t *topic) provision(ctx context.Context) error {
	cluster, err := admin.Open(t.Connection, kafka.SyncID)
	if err != nil {
		return err
	}
	defer cluster.Close()
	plan, err := cluster.Plan(ctx, topics.Set{t.Topic.Topic}, 0)
	if err == nil && t.Create {
		plan, err = cluster.Apply(ctx, plan, admin.Create)
	}
	if err != nil {
		return err
	}
	if err := plan.Unsafe(); err != nil {
		return refusal{err}
	}
	return nil
}

// entry is a record in the outbox.
type entry struct{ key, value string }

// maxBatch keeps a batch of several records well within the topic's limit.
const maxBatch = 512 << 10

// publish writes records, each key's in order, and returns where each batch of them now lies. ctx must have a deadline.
func (t *topic) publish(ctx context.Context, entries []entry) ([]read.Span, error) {
	metadata, err := t.reader.Admin.Metadata(ctx, t.Name)
	described := metadata.Topics[t.Name]
	if err = errors.Join(err, described.Err); err != nil || len(described.Partitions) == 0 {
		return nil, fmt.Errorf("looking up %s: %w", t.Name, cmp.Or[error](err, kafkago.LeaderNotAvailable))
	}
	shares := make([][]entry, len(described.Partitions))
	for _, e := range entries {
		partition := kafka.Partition([]byte(e.key), len(shares))
		shares[partition] = append(shares[partition], e)
	}
	landed := make([][]read.Span, len(shares))
	var all errgroup.Group
	for partition, share := range shares {
		all.Go(func() error {
			span := read.Span{
				TopicPartition: kafka.TopicPartition{Topic: t.Name, Partition: partition},
				TopicIdentity:  kafka.TopicIdentity{ClusterID: metadata.Cluster, TopicID: kafka.TopicID(described.ID)},
			}
			for len(share) > 0 {
				count := fitting(share)
				first, err := t.send(ctx, metadata, partition, share[:count])
				if err != nil {
					return fmt.Errorf("publishing to %s: %w", span.TopicPartition, err)
				}
				span.From, span.To = first, first+int64(count)
				landed[partition], share = append(landed[partition], span), share[count:]
			}
			return nil
		})
	}
	err = all.Wait()
	return slices.Concat(landed...), err
}

// fitting returns how many of the first entries make a batch.
func fitting(entries []entry) int {
	size := 0
	for i, e := range entries {
		if size += len(e.key) + len(e.value); size > maxBatch {
			return max(i, 1)
		}
	}
	return len(entries)
}

// send writes one batch, waits for all in-sync replicas, and returns the offset of its first record.
func (t *topic) send(ctx context.Context, metadata kadm.Metadata, partition int, entries []entry) (int64, error) {
	leader := metadata.Topics[t.Name].Partitions[int32(partition)].Leader
	i := slices.IndexFunc(metadata.Brokers, func(broker kadm.BrokerDetail) bool { return broker.NodeID == leader })
	if i < 0 {
		return 0, kafkago.LeaderNotAvailable
	}
	records, headers := make([]protocol.Record, len(entries)), []protocol.Header{{Key: "content-type", Value: []byte(schema.ContentType)}}
	for i, e := range entries {
		records[i] = protocol.Record{Key: protocol.NewBytes([]byte(e.key)), Value: protocol.NewBytes([]byte(e.value)), Headers: headers}
	}
	deadline, _ := ctx.Deadline()
	reply, err := t.pool.RoundTrip(ctx, kafka.Address(metadata.Brokers[i].Host, metadata.Brokers[i].Port), &wire.Request{
		Acks: int16(kafkago.RequireAll), Timeout: int32(max(time.Until(deadline).Milliseconds(), 1)),
		Topics: []wire.RequestTopic{{Topic: t.Name, Partitions: []wire.RequestPartition{{
			Partition: int32(partition),
			RecordSet: protocol.RecordSet{Attributes: protocol.Attributes(t.Compression), Records: protocol.NewRecordReader(records...)},
		}}}},
	})
	if err != nil {
		return 0, err
	}
	for _, topic := range reply.(*wire.Response).Topics {
		for _, answer := range topic.Partitions {
			return answer.BaseOffset, kafka.ErrorOf(answer.ErrorCode)
		}
	}
	return 0, errors.New("the broker's reply left out the partition")
}
