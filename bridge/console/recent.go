package console

import (
	"context"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

const (
	// tailLength is how many offsets of each partition are kept in memory. It is more than a page.
	tailLength = 64
	// stepTime is about how long one request reads. The page then asks for the next step.
	stepTime = 600 * time.Millisecond
	// stepRecords bounds one read of history.
	stepRecords = 100_000
)

// recent is the extent of every partition at one moment, with the attributes of
// its newest records. Pages that follow new events are served from it. It never changes.
type recent struct {
	spans []read.Span
	tails map[kafka.TopicPartition]tail
}

type tail struct {
	read.Span
	deliveries []read.Delivery
}

// loadRecent reads only what the previous one lacks.
func (s *session) loadRecent(ctx context.Context, previous *recent) (*recent, error) {
	spans, err := s.reader.Spans(ctx, s.Topics.Names(), kafka.Earliest, kafka.Latest)
	if err != nil {
		return nil, err
	}
	next := &recent{spans, map[kafka.TopicPartition]tail{}}
	var unread []read.Span
	for _, span := range spans {
		span.From = max(span.From, span.To-tailLength)
		t := tail{Span: span}
		if old := previous.tail(span); old.From <= span.From && old.To <= span.To {
			t.deliveries, span.From = slices.Clone(old.within(span)), max(span.From, old.To)
		}
		next.tails[span.TopicPartition], unread = t, append(unread, span)
	}
	return next, read.Scanner{Reader: s.reader, Unordered: true}.Scan(ctx, unread, func(record read.Record) error {
		t := next.tails[record.TopicPartition]
		t.deliveries = append(t.deliveries, summarise(record))
		next.tails[record.TopicPartition] = t
		return nil
	})
}

// tail returns that of a span's partition, which is empty if its topic is another by now.
func (r *recent) tail(span read.Span) tail {
	if r == nil || r.tails[span.TopicPartition].TopicID != span.TopicID {
		return tail{}
	}
	return r.tails[span.TopicPartition]
}

func (t tail) within(span read.Span) []read.Delivery {
	index := func(offset int64) int {
		i, _ := slices.BinarySearchFunc(t.deliveries, offset, func(d read.Delivery, offset int64) int { return int(d.Record.Offset - offset) })
		return i
	}
	return t.deliveries[index(span.From):index(max(span.From, span.To))]
}

// summarise keeps all of a record but its payload. A record that is no envelope has an empty Event.
func summarise(record read.Record) read.Delivery {
	d, _ := read.NewDelivery(record)
	record.Value = nil
	d.Record = record.Clone()
	return d
}

// visitor is shown the records of some spans.
type visitor struct {
	// glance sees every record, though perhaps without its value, and says
	// whether it may be wanted. That spares decoding the others.
	glance func(read.Record) bool
	visit  func(read.Delivery)
}

// scan shows v the records of the spans, each partition's in order. It asks
// Kafka only for those that are not recent.
func (s *session) scan(ctx context.Context, r *recent, spans []read.Span, v visitor) error {
	var older []read.Span
	for _, span := range spans {
		if span.To = min(span.To, r.tail(span).From); span.From < span.To {
			older = append(older, span)
		}
	}
	if len(older) > 0 {
		err := s.history.take(ctx, func() error {
			return read.Scanner{Reader: s.reader, Unordered: true}.Scan(ctx, older, func(record read.Record) error {
				if v.glance(record) {
					v.visit(summarise(record))
				}
				return nil
			})
		})
		if err != nil {
			return err
		}
	}
	for _, span := range spans {
		for _, d := range r.tail(span).within(span) {
			v.glance(d.Record)
			v.visit(d)
		}
	}
	return nil
}

// pace sizes a series of reads. The first needs only what is recent, so that a
// common event is found at no cost. The others grow until one takes stepTime.
type pace struct {
	began time.Time
	// records is the size of the last read, and took its duration.
	records int64
	took    time.Duration
}

// next returns the newest part of each span that is to be read now. A partition
// with more to read gets a larger share, so that all go back in time together.
func (p *pace) next(unread []read.Span) []read.Span {
	if p.took > 0 {
		growth := min(float64(stepTime)/float64(p.took), 16)
		p.records = min(max(int64(float64(p.records)*growth), 2000), stepRecords)
	}
	var total int64
	for _, span := range unread {
		total += span.To - span.From
	}
	chunks := slices.Clone(unread)
	for i, span := range chunks {
		share := int64(float64(p.records) * float64(span.To-span.From) / float64(max(total, 1)))
		chunks[i].From = max(span.From, span.To-max(share, tailLength))
	}
	return chunks
}

// read shows v the next part of each span, and returns those parts.
func (p *pace) read(ctx context.Context, s *session, r *recent, unread []read.Span, v visitor) ([]read.Span, error) {
	chunks, began := p.next(unread), time.Now()
	err := s.scan(ctx, r, chunks, v)
	p.took = time.Since(began) + 1
	return chunks, err
}

func (p *pace) timeLeft() bool { return time.Since(p.began) < stepTime/2 }
