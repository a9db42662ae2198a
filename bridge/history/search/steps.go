package search

import (
	"context"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

const (
	// stepTime is about how long one request reads. The page then asks for the next step.
	stepTime = 600 * time.Millisecond
	// stepRecords bounds one read of history.
	stepRecords = 100_000
)

// visitor is shown the records of some spans.
type visitor struct {
	// mayMatch sees every record, though perhaps without its value, and says
	// whether it may be wanted. That spares decoding the others.
	mayMatch func(read.Record) bool
	visit    func(history.Delivery)
}

// scan shows v the records of the spans, each partition's in order. It asks
// Kafka only for those that are not recent.
func (e *Engine) scan(ctx context.Context, r *Recent, spans []read.Span, v visitor) error {
	var older []read.Span
	for _, span := range spans {
		if span.To = min(span.To, r.tail(span).From); span.From < span.To {
			older = append(older, span)
		}
	}
	if len(older) > 0 {
		err := e.ranges.take(ctx, func() error {
			return history.Scanner{Reader: e.reader, Unordered: true}.Scan(ctx, older, func(record read.Record) error {
				if v.mayMatch(record) {
					v.visit(Summarise(record))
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
			v.mayMatch(d.Record)
			v.visit(d)
		}
	}
	return nil
}

// stepSize sizes a series of reads. The first needs only what is Recent, so that a
// common event is found at no cost. The others grow until one takes stepTime.
type stepSize struct {
	began time.Time
	// records is the size of the last read, and took its duration.
	records int64
	took    time.Duration
}

// next returns the newest part of each span that is to be read now. A partition
// with more to read gets a larger share, so that all go back in time together.
func (p *stepSize) next(unread []read.Span) []read.Span {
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
func (p *stepSize) read(ctx context.Context, e *Engine, r *Recent, unread []read.Span, v visitor) ([]read.Span, error) {
	chunks, began := p.next(unread), time.Now()
	err := e.scan(ctx, r, chunks, v)
	p.took = time.Since(began) + 1
	return chunks, err
}

func (p *stepSize) timeLeft() bool { return time.Since(p.began) < stepTime/2 }
