package produce

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	wire "github.com/segmentio/kafka-go/protocol/produce"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/schema"
)

// sharedAckTimeout is how long a stalled partition can keep back the answers
// for the others in its request. At the timeout, Kafka answers for each.
const sharedAckTimeout = time.Second

var (
	errUnanswered = errors.New("the broker's reply left out the partition")
	// errBatchRefused asks a record to go again alone, as the fault may be another's.
	errBatchRefused = errors.New("the batch was refused")

	contentType = []byte(schema.ContentType)
)

// produce sends one request, and leaves each entry's outcome in it. It returns
// one of the failures.
func (b *broker) produce(ctx context.Context, entries []*entry) error {
	request := &wire.Request{Acks: int16(kafkago.RequireAll)}
	batches := map[kafka.TopicPartition]*batch{}
	for _, e := range entries {
		if batches[e.target] == nil {
			batches[e.target] = &batch{err: errUnanswered}
			addBatch(request, e.target, protocol.RecordSet{Attributes: protocol.Attributes(b.publisher.compression), Records: batches[e.target]})
		}
		batches[e.target].entries = append(batches[e.target].entries, e)
	}
	deadline, _ := ctx.Deadline()
	timeout := time.Until(deadline)
	if len(batches) > 1 {
		timeout = min(timeout, sharedAckTimeout)
	}
	request.Timeout = int32(max(timeout.Milliseconds(), 1))

	reply, err := b.publisher.pool.RoundTrip(ctx, b.address, request)
	if err != nil {
		for _, e := range entries {
			e.err = err
		}
		return err
	}
	response := reply.(*wire.Response)
	if d := time.Duration(response.ThrottleTimeMs) * time.Millisecond; d > 0 {
		b.throttle.impose(d)
		b.publisher.observer.Throttled(d)
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if batch := batches[kafka.TopicPartition{Topic: topic.Topic, Partition: int(partition.Partition)}]; batch != nil {
				batch.err = kafka.ErrorOf(partition.ErrorCode)
			}
		}
	}
	for target, batch := range batches {
		if batch.settle(); batch.err != nil {
			err = fmt.Errorf("%s: %w", target, batch.err)
		}
	}
	return err
}

func addBatch(request *wire.Request, target kafka.TopicPartition, records protocol.RecordSet) {
	i := slices.IndexFunc(request.Topics, func(topic wire.RequestTopic) bool { return topic.Topic == target.Topic })
	if i < 0 {
		i, request.Topics = len(request.Topics), append(request.Topics, wire.RequestTopic{Topic: target.Topic})
	}
	request.Topics[i].Partitions = append(request.Topics[i].Partitions, wire.RequestPartition{Partition: int32(target.Partition), RecordSet: records})
}

// batch is the entries of one partition. It is a protocol.RecordReader that
// reuses one record, and is good for one request.
type batch struct {
	entries []*entry
	err     error

	read    int
	record  protocol.Record
	key     borrowedValue
	headers [2]protocol.Header
}

func (b *batch) settle() {
	err := b.err
	if len(b.entries) > 1 && (errors.Is(err, kafkago.MessageSizeTooLarge) || errors.Is(err, kafkago.RecordListTooLarge) || errors.Is(err, kafkago.InvalidRecord)) {
		err = errBatchRefused
	}
	for _, e := range b.entries {
		e.err = err
	}
}

// ReadRecord leaves the record's time unset, so that it is the time of publishing.
func (b *batch) ReadRecord() (*protocol.Record, error) {
	if b.read == len(b.entries) {
		return nil, io.EOF
	}
	e := b.entries[b.read]
	b.read++
	b.key.parts[0] = e.key
	headers := append(b.headers[:0], protocol.Header{Key: "content-type", Value: contentType})
	if e.traceParent != "" {
		headers = append(headers, protocol.Header{Key: "traceparent", Value: []byte(e.traceParent)})
	}
	b.record = protocol.Record{Key: &b.key, Value: &e.value, Headers: headers}
	return &b.record, nil
}
