package consumer

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// maxBatch is how many records a Sink gets at once.
const maxBatch = 1000

// Sink is a database that takes records in any order and any number of times, and so needs no
// marks. It notes how far it has each partition: if it loses data, the group reads that again.
// Whatever its methods fail at is tried again for ever. Each may run beside the others.
type Sink interface {
	// Offsets returns, by each partition's read.Span.Log, the offset below which the sink has every record.
	Offsets(ctx context.Context) (map[string]int64, error)
	// Write stores the records, and moves each offset that has reached its batch's From up to To.
	Write(ctx context.Context, batches []Batch) error
	// Flush finishes what has been written. The group then commits it.
	Flush(ctx context.Context) error
}

// Batch is the records in a span of one partition.
type Batch struct {
	read.Span
	Records []read.Record

	into  *written
	epoch int32
}

// Drain is Run for a Sink, such as that of `hookbus sync`. Of the Config, it uses
// the connection, Group, Topics, SessionTimeout, Logger and Monitor.
func Drain(ctx context.Context, config Config, sink Sink) error {
	return start(ctx, config, func(m *member) { m.sink = sink })
}

// sinkError hides its cause, which is never Kafka's refusal to let the group read.
type sinkError struct{ text string }

func (e sinkError) Error() string { return e.text }

func fromSink(err error) error {
	if err == nil {
		return nil
	}
	return sinkError{err.Error()}
}

// written is how far a partition has come into a Sink.
type written struct {
	sink     Sink
	advanced chan struct{}

	mu sync.Mutex
	// start is where reading began. The others are zero until something is written, as there is nothing to commit.
	start           int64
	stored, flushed sequence.Progress
}

func (w *written) Advanced() <-chan struct{} { return w.advanced }

func (w *written) Progress() sequence.Progress {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flushed
}

func (w *written) position() sequence.Progress {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stored
}

// next returns the offset below which the sink should have every record.
func (w *written) next() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return cmp.Or(w.stored.Offset, w.start)
}

func (w *written) startAt(offset int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.start = offset
}

func (w *written) moveTo(stored sequence.Progress) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stored = stored
}

func (w *written) Save(ctx context.Context) (sequence.Progress, error) {
	stored := w.position()
	if err := w.sink.Flush(ctx); err != nil {
		return sequence.Progress{}, fromSink(err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flushed = stored
	return stored, nil
}

func (p *partition) span() read.Span {
	return read.Span{TopicPartition: p.id, TopicIdentity: p.identity()}
}

// gather adds a fetch to the session's next write.
func (p *partition) gather(records []*kgo.Record) {
	last := records[len(records)-1]
	batch := Batch{Span: p.span(), into: p.written, epoch: last.LeaderEpoch}
	batch.From, batch.To = p.written.next(), last.Offset+1
	for _, record := range records {
		if !record.Attrs.IsControl() {
			batch.Records = append(batch.Records, read.NewRecord(record))
		}
	}
	p.batches = append(p.batches, batch)
}

// write gives the sink what was gathered. Fetching waits meanwhile, so memory does not grow with the partitions.
func (s *session) write(ctx context.Context) {
	batches := s.batches
	if s.batches = nil; len(batches) == 0 {
		return
	}
	s.writing.Store(true)
	defer s.writing.Store(false)
	if s.persist(ctx, "storing events", func() error { return fromSink(s.sink.Write(ctx, batches)) }) != nil {
		return
	}
	for _, batch := range batches {
		batch.into.moveTo(sequence.Progress{Offset: batch.To, Epoch: batch.epoch})
		signal(batch.into.advanced)
	}
}

// rewind has each partition begin at the group's commit, or at the sink's offset if that is lower.
func (s *session) rewind(ctx context.Context, starts map[string]map[int32]kgo.Offset) error {
	var stored map[string]int64
	if err := s.persist(ctx, "reading the database's offsets", func() (err error) {
		stored, err = s.sink.Offsets(ctx)
		return fromSink(err)
	}); err != nil {
		return err
	}
	for _, p := range s.Monitor.assigned() {
		start, assigned := starts[p.id.Topic][int32(p.id.Partition)]
		if !assigned {
			continue
		}
		committed, has := start.EpochOffset().Offset, stored[p.span().Log()]
		p.written.startAt(max(min(committed, has), 0))
		if committed > has {
			s.Logger.Warn("the database lacks records that were committed; reading them again", "partition", p.id.String(), "offset", has)
			p.gauge.startAt(has)
			starts[p.id.Topic][int32(p.id.Partition)] = kgo.NewOffset().At(has)
		}
	}
	return nil
}

// auditSink starts over if the sink has lost what it was given, as when it falls back to a replica or a backup.
func (s *session) auditSink(ctx context.Context) error {
	given := map[string]int64{}
	for _, p := range s.Monitor.assigned() {
		given[p.span().Log()] = p.written.next()
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	stored, err := s.sink.Offsets(ctx)
	if err != nil {
		s.warn("reading the database's offsets", err)
		return nil
	}
	for log, offset := range given {
		if stored[log] < offset {
			return fmt.Errorf("%w: the database has lost records", errStartOver)
		}
	}
	return nil
}
