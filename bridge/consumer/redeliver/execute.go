package redeliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

const (
	// batchBytes is within Kafka's default limit, which applies to a whole batch.
	batchBytes   = 512 << 10
	writeTimeout = 30 * time.Second
)

// Execute appends the copies. After an error, Sent says how many Kafka is known
// to have, and it is safe to plan and execute again.
func (p *Plan) Execute(ctx context.Context, connection kafka.Connection) error {
	client, err := connection.NewClient(kafka.CommandID,
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.RecordDeliveryTimeout(writeTimeout),
		// Any client can read what is not compressed.
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(64<<20),
		kgo.ManualFlushing(), kgo.DisableIdempotentWrite(), // That needs a right of its own on Amazon MSK, and a second copy has the same id.
	)
	if err != nil {
		return err
	}
	defer client.Close()

	out := &sender{client: client, limit: batchBytes, sent: &p.Sent}
	bySource := map[kafka.TopicPartition][]*Copy{} // Each in the order of its offsets.
	for _, c := range p.Copies {
		bySource[c.source.TopicPartition] = append(bySource[c.source.TopicPartition], c)
	}
	err = p.scanner.Scan(ctx, p.narrowSources(bySource), func(record read.Record) error {
		copies := bySource[record.TopicPartition]
		i, chosen := slices.BinarySearchFunc(copies, record.Offset, func(c *Copy, offset int64) int { return cmp.Compare(c.source.offset, offset) })
		if !chosen {
			return nil
		}
		if record = record.Clone(); p.selection.Reparse != nil {
			e, err := p.read(record)
			if err != nil {
				return err
			}
			record.Key, record.Value = []byte(e.Key()), e.AppendJSON(nil)
		}
		return out.add(ctx, p.recordOf(copies[i], record))
	})
	if err == nil {
		err = out.flush(ctx)
	}
	if err != nil || p.Sent < len(p.Copies) {
		return fmt.Errorf("sent %d of %d copies: %w", p.Sent, len(p.Copies), cmp.Or(err, errors.New("the rest have expired meanwhile")))
	}
	return nil
}

// narrowSources returns, of each span, the part from its first chosen record to its last.
func (p *Plan) narrowSources(bySource map[kafka.TopicPartition][]*Copy) (spans []read.Span) {
	for _, span := range p.sources {
		if copies := bySource[span.TopicPartition]; copies != nil {
			span.From, span.To = copies[0].source.offset, copies[len(copies)-1].source.offset+1
			spans = append(spans, span)
		}
	}
	return spans
}

func (p *Plan) recordOf(c *Copy, source read.Record) *kgo.Record {
	redelivery := headers.Redelivery{Group: p.Group, Stale: c.Stale, UnknownOrder: c.UnknownOrder}
	if p.selection.DeadLetters != "" {
		source.Headers = headers.WithoutDeadLetter(source.Headers)
	} else {
		redelivery.Committed = c.Offset < p.positions[c.TopicPartition].Committed
	}
	return &kgo.Record{Topic: c.Topic, Partition: int32(c.destination), Key: source.Key, Value: source.Value, Headers: redelivery.AddTo(source.Headers)}
}
