package redeliver

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// sender writes records in order, in batches that it makes smaller until the topics take them.
// Asking for a topic's limit would need another right.
type sender struct {
	client *kgo.Client
	limit  int
	sent   *int

	batch []*kgo.Record
	size  int
}

func (s *sender) add(ctx context.Context, record *kgo.Record) error {
	const framing = 256
	for len(s.batch) > 0 && s.size+len(record.Value) > s.limit {
		if err := s.send(ctx); err != nil {
			return err
		}
	}
	s.batch, s.size = append(s.batch, record), s.size+len(record.Value)+framing
	return nil
}

func (s *sender) flush(ctx context.Context) (err error) {
	for len(s.batch) > 0 && err == nil {
		err = s.send(ctx)
	}
	return err
}

// send writes one batch to each partition, and takes those that were too large in again.
func (s *sender) send(ctx context.Context) error {
	batch, size := s.batch, s.size
	s.batch, s.size = nil, 0
	results := make([]error, len(batch))
	var answered sync.WaitGroup
	for i, record := range batch {
		answered.Add(1)
		s.client.Produce(ctx, new(*record), func(_ *kgo.Record, err error) {
			results[i] = err
			answered.Done()
		})
	}
	if err := s.client.Flush(ctx); err != nil {
		return err
	}
	answered.Wait()
	var again []*kgo.Record
	var failure error
	for i, err := range results {
		switch {
		case err == nil:
			*s.sent++
		case len(batch) > 1 && (errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge)):
			again, s.limit = append(again, batch[i]), min(s.limit, size/2)
		default:
			failure = cmp.Or(failure, err)
		}
	}
	for _, record := range again {
		if failure == nil {
			failure = s.add(ctx, record)
		}
	}
	return failure
}
