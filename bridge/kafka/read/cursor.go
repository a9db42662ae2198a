package read

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/kafka"
)

// Cursor reads one partition in order. It is for one goroutine.
type Cursor struct {
	Pool           *kafka.Pool
	TopicPartition kafka.TopicPartition
	// Next is the offset to read next.
	Next int64
	// Keep, if set, passes over the records that it refuses. What it is given
	// is valid only during the call.
	Keep func(key, value []byte) bool

	leader     string
	key, value []byte
}

// Fetch returns about maxBytes of records, waiting up to wait for the first. If
// retention has removed Next, the error wraps kafka.OffsetOutOfRange.
func (c *Cursor) Fetch(ctx context.Context, maxBytes int, wait time.Duration) (records []Record, err error) {
	var set protocol.RecordSet
	err = kafka.Retry(ctx, func() (err error) {
		if set, err = c.request(ctx, maxBytes, wait); err != nil {
			c.leader = ""
		}
		return err
	})
	if err == nil {
		records, err = c.read(set)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s at offset %d: %w", c.TopicPartition, c.Next, err)
	}
	return records, nil
}

func (c *Cursor) request(ctx context.Context, maxBytes int, wait time.Duration) (set protocol.RecordSet, err error) {
	if c.leader == "" {
		layout, err := c.Pool.Metadata(ctx, []string{c.TopicPartition.Topic})
		if err != nil {
			return set, err
		}
		if c.leader, err = layout.Leader(c.TopicPartition.Topic, c.TopicPartition.Partition); err != nil {
			return set, err
		}
	}
	reply, err := c.Pool.RoundTrip(ctx, c.leader, &fetch.Request{
		ReplicaID: -1, SessionEpoch: -1, MaxWaitTime: int32(wait.Milliseconds()), MinBytes: 1, MaxBytes: int32(maxBytes),
		Topics: []fetch.RequestTopic{{Topic: c.TopicPartition.Topic, Partitions: []fetch.RequestPartition{{
			Partition: int32(c.TopicPartition.Partition), FetchOffset: c.Next, PartitionMaxBytes: int32(maxBytes), CurrentLeaderEpoch: -1, LogStartOffset: -1,
		}}}},
	})
	if err != nil {
		return set, err
	}
	response := reply.(*fetch.Response)
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			return partition.RecordSet, kafka.ErrorOf(partition.ErrorCode)
		}
	}
	return set, kafka.ErrorOf(response.ErrorCode)
}

// read moves Next only if it can read the whole set.
func (c *Cursor) read(set protocol.RecordSet) (records []Record, err error) {
	if set.Records == nil {
		return nil, nil
	}
	next := c.Next
	if batches, ok := set.Records.(*protocol.RecordStream); ok {
		for _, batch := range batches.Records {
			if marker, ok := batch.(*protocol.ControlBatch); ok { // It takes an offset, but yields no record.
				next = max(next, marker.BaseOffset+1)
			}
		}
	}
	for {
		r, err := set.Records.ReadRecord()
		if errors.Is(err, io.EOF) {
			c.Next = next
			return records, nil
		}
		if err == nil {
			err = errors.Join(take(&c.key, r.Key), take(&c.value, r.Value))
		}
		if err != nil {
			return nil, err
		}
		next = max(next, r.Offset+1)
		if r.Offset >= c.Next && (c.Keep == nil || c.Keep(c.key, c.value)) { // A batch may begin before Next.
			record := Record{c.TopicPartition, r.Offset, r.Time, slices.Clone(c.key), slices.Clone(c.value), nil}
			for _, header := range r.Headers {
				record.Headers = append(record.Headers, kgo.RecordHeader(header))
			}
			records = append(records, record)
		}
	}
}

// take copies bytes out of kafka-go's pages, and gives the pages back.
func take(into *[]byte, from protocol.Bytes) error {
	if *into = (*into)[:0]; from == nil {
		return nil
	}
	*into = slices.Grow(*into, from.Len())[:from.Len()]
	_, err := io.ReadFull(from, *into)
	return errors.Join(err, from.Close())
}
