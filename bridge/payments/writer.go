package payments

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

// writer keeps the tables and the topic. It is the consumer.Sink of sync's group.
type writer struct {
	*Database
	topic  *topic
	parser Parser
	log    *slog.Logger
	// takeOver lets it adopt tables that belong to another topic.
	takeOver atomic.Bool

	// Folding one batch overlaps with publishing the last, where the database allows two writers.
	folding, publishing *link
	flushing            *semaphore.Weighted
	// unflushed is set while the outbox may have what a Write needs published.
	unflushed atomic.Bool

	counts   struct{ folded, ignored, unusable, published atomic.Int64 }
	warnings *rate.Limiter
}

func newWriter(database *Database, to Topic, parser Parser, log *slog.Logger) (*writer, error) {
	reader, err := read.Open(to.Connection, kafka.SyncID)
	if err != nil {
		return nil, err
	}
	w := &writer{
		Database: database, topic: &topic{to, reader, to.Connection.Pool()}, parser: parser, log: log,
		folding: newLink(), flushing: semaphore.NewWeighted(1), warnings: rate.NewLimiter(1, 100),
	}
	if w.publishing = w.folding; database.dialect == postgres {
		w.publishing = newLink()
	}
	return w, nil
}

func (w *writer) close() {
	w.folding.close()
	w.publishing.close()
	w.topic.close()
}

// Offsets implements consumer.Sink.
func (w *writer) Offsets(ctx context.Context) (map[string]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	return w.offsets(ctx)
}

// fold runs a step that changes payments, in its turn and under the fold lock.
func (w *writer) fold(ctx context.Context, work step) error {
	return w.use(ctx, w.folding, func() error { return w.write(ctx, w.folding, foldLock, work) })
}

// Write implements consumer.Sink.
func (w *writer) Write(ctx context.Context, batches []consumer.Batch) error {
	in := w.parser.read(batches)
	var result settled
	err := w.fold(ctx, func(ctx context.Context, tx statements) (err error) {
		if len(in.reports) > 0 {
			if result, err = tx.settle(ctx, in.reports, nil); err != nil {
				return err
			}
		}
		if err := tx.noteCauses(ctx, w.parser, in.watched, result.tied); err != nil {
			return err
		}
		_, err = tx.advance(ctx, in.spans)
		return err
	})
	if err != nil {
		return err
	}
	if len(in.reports) > 0 { // Even with nothing new: a process that crashed may have left their changes in the outbox.
		w.unflushed.Store(true)
	}
	for _, f := range in.failures {
		w.unusable(f.TopicPartition, f.Offset, f.err)
	}
	for _, r := range result.excess {
		w.report("an event is left out, as its payment has too many", "id", r.ID, "paymentid", r.PaymentID)
	}
	w.counts.folded.Add(int64(len(in.reports) - len(result.excess)))
	w.counts.ignored.Add(int64(in.records - len(in.reports) - len(in.failures)))
	return nil
}

func (w *writer) unusable(partition kafka.TopicPartition, offset int64, err error) {
	if errors.Is(err, schema.ErrNotEnvelope) { // A decoder's words can quote the record.
		err = schema.ErrNotEnvelope
	}
	w.report("a record is left out, as it makes no sense", "partition", partition.String(), "offset", offset, "error", err)
}

// report counts every record that is left out, and logs a bounded number.
func (w *writer) report(message string, attributes ...any) {
	if w.counts.unusable.Add(1); w.warnings.Allow() {
		w.log.Error(message, attributes...)
	}
}

// Flush implements consumer.Sink.
func (w *writer) Flush(ctx context.Context) (err error) {
	if err := w.flushing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.flushing.Release(1)
	for more := w.unflushed.Swap(false); more && err == nil; {
		err = w.use(ctx, w.publishing, func() (err error) {
			more, err = w.publishSome(ctx, w.publishing)
			return err
		})
	}
	if err != nil {
		w.unflushed.Store(true)
	}
	return err
}

// tend does what no batch would: it reviews the topic, and publishes what others left and what has to be sent again.
func (w *writer) tend(ctx context.Context) error {
	err := w.use(ctx, w.publishing, func() error { return w.review(ctx, w.publishing) })
	for more := true; more && err == nil; {
		err = w.fold(ctx, func(ctx context.Context, tx statements) (err error) {
			more, err = tx.resendSome(ctx)
			return err
		})
		if w.unflushed.Store(true); err == nil {
			err = w.Flush(ctx)
		}
	}
	return err
}
