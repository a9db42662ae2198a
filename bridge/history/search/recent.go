package search

import (
	"context"
	"slices"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

const (
	// tailLength is how many offsets of each partition are kept in memory. It is more than a page.
	tailLength = 64
)

// Recent is the extent of every partition at one moment, with the attributes of
// its newest records. Pages that follow new events are served from it. It never changes.
type Recent struct {
	Spans []read.Span
	tails map[kafka.TopicPartition]tail
}

type tail struct {
	read.Span
	deliveries []history.Delivery
}

// loadRecent reads only what the previous one lacks.
func (e *Engine) loadRecent(ctx context.Context, previous *Recent) (*Recent, error) {
	spans, err := e.reader.Spans(ctx, append(e.topics.Names(), e.Undeclared()...), kafka.Earliest, kafka.Latest)
	if err != nil {
		return nil, err
	}
	next := &Recent{spans, map[kafka.TopicPartition]tail{}}
	var unread []read.Span
	for _, span := range spans {
		span.From = max(span.From, span.To-tailLength)
		t := tail{Span: span}
		if old := previous.tail(span); old.From <= span.From && old.To <= span.To {
			t.deliveries, span.From = slices.Clone(old.within(span)), max(span.From, old.To)
		}
		next.tails[span.TopicPartition], unread = t, append(unread, span)
	}
	return next, history.Scanner{Reader: e.reader, Unordered: true}.Scan(ctx, unread, func(record read.Record) error {
		t := next.tails[record.TopicPartition]
		t.deliveries = append(t.deliveries, Summarise(record))
		next.tails[record.TopicPartition] = t
		return nil
	})
}

// tail returns that of a span's partition, which is empty if its topic is another by now.
func (r *Recent) tail(span read.Span) tail {
	if r == nil || r.tails[span.TopicPartition].TopicID != span.TopicID {
		return tail{}
	}
	return r.tails[span.TopicPartition]
}

// Newest returns the attributes of the newest records of a span's partition, in order.
func (r *Recent) Newest(span read.Span) []history.Delivery { return r.tail(span).deliveries }

func (t tail) within(span read.Span) []history.Delivery {
	index := func(offset int64) int {
		i, _ := slices.BinarySearchFunc(t.deliveries, offset, func(d history.Delivery, offset int64) int { return int(d.Record.Offset - offset) })
		return i
	}
	return t.deliveries[index(span.From):index(max(span.From, span.To))]
}

// Summarise keeps all of a record but its payload, of which it notes the ids. A record that is no envelope has an empty Event.
func Summarise(record read.Record) history.Delivery {
	d, _ := history.NewDelivery(record)
	if event, err := record.Event(); err == nil {
		d.PayloadIDs = history.PayloadIDs(&event)
	}
	record.Value = nil
	d.Record = record.Clone()
	return d
}
