package consumer

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
)

func (p *partition) handleCorrupt(ctx context.Context, it *sequence.Item) error {
	record := &CorruptRecord{it.Topic, it.Partition, it.Offset, it.Key, it.Value, it.Err}
	if p.OnCorrupt == nil && p.DeadLetterTopic == "" {
		return fmt.Errorf("%w; set DeadLetterTopic or OnCorrupt to get past it", record)
	}
	if p.OnCorrupt != nil {
		if err := p.OnCorrupt(ctx, record); err != nil {
			return err
		}
	}
	if p.DeadLetterTopic != "" {
		return p.sendDeadLetter(ctx, it, it.Err)
	}
	return nil
}

// sendDeadLetter copies a record as it is, with headers that say why and from where.
func (p *partition) sendDeadLetter(ctx context.Context, it *sequence.Item, cause error) error {
	letter := DeadLetter{Error: cause.Error(), Group: p.Group, Topic: it.Topic, Partition: it.Partition, Offset: it.Offset}
	if err := p.deadLetterTurn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.deadLetterTurn.Release(1)
	err := p.persist(ctx, "writing a dead letter", func() error {
		attempt, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		// ProduceSync would outwait ctx for a request that is in flight.
		written := make(chan error, 1)
		record := &kgo.Record{Topic: p.DeadLetterTopic, Key: it.Key, Value: it.Value, Headers: letter.AddTo(it.Headers)}
		p.client.Produce(attempt, record, func(_ *kgo.Record, err error) { written <- err })
		select {
		case err := <-written:
			if errors.Is(err, kerr.UnknownTopicID) { // The client keeps to the topic that it first saw.
				p.client.PurgeTopicsFromProducing(p.DeadLetterTopic)
			}
			return err
		case <-attempt.Done():
			return attempt.Err()
		}
	})
	if err != nil {
		return fmt.Errorf("writing to %s: %w", p.DeadLetterTopic, err)
	}
	p.Monitor.deadLettered.Add(1)
	p.Logger.Error("a record went to the dead-letter topic", "partition", p.id.String(), "offset", it.Offset, "error", cause)
	return nil
}
