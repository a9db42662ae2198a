package redeliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

const (
	// batchBytes is well within a topic's limit, which applies to a whole batch.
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
	)
	if err != nil {
		return err
	}
	defer client.Close()

	var batch []*kgo.Record
	var size int
	flush := func() error {
		results := client.ProduceSync(ctx, batch...)
		for _, result := range results {
			if result.Err == nil {
				p.Sent++
			}
		}
		batch, size = nil, 0
		return results.FirstErr()
	}
	bySource := make(map[place]*Copy, len(p.Copies))
	for _, c := range p.Copies {
		bySource[c.source] = c
	}
	err = p.scanner.Scan(ctx, p.narrowSources(), func(record read.Record) error {
		c := bySource[place{record.TopicPartition, record.Offset}]
		if c == nil {
			return nil
		}
		if size+len(record.Value) > batchBytes {
			if err := flush(); err != nil {
				return err
			}
		}
		batch, size = append(batch, p.recordOf(c, record.Clone())), size+len(record.Value)+256
		return nil
	})
	if err == nil {
		err = flush()
	}
	if err != nil || p.Sent < len(p.Copies) {
		return fmt.Errorf("sent %d of %d copies: %w", p.Sent, len(p.Copies), cmp.Or(err, errors.New("the rest have expired meanwhile")))
	}
	return nil
}

// narrowSources returns, of each span, the part from its first chosen record to its last.
func (p *Plan) narrowSources() (spans []read.Span) {
	bounds := map[kafka.TopicPartition][2]int64{}
	for _, c := range p.Copies { // They are in the order of their offsets.
		b, seen := bounds[c.source.TopicPartition]
		if !seen {
			b[0] = c.source.offset
		}
		bounds[c.source.TopicPartition] = [2]int64{b[0], c.source.offset + 1}
	}
	for _, span := range p.sources {
		if b, chosen := bounds[span.TopicPartition]; chosen {
			span.From, span.To = b[0], b[1]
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
	return &kgo.Record{Topic: c.Topic, Partition: int32(c.Partition), Key: source.Key, Value: source.Value, Headers: redelivery.AddTo(source.Headers)}
}
