package read

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
)

const (
	// scanMemory is shared among the partitions of a scan.
	scanMemory = 16 << 20
	// followEvery is how often Follow looks for more, with one request to each broker.
	followEvery = 200 * time.Millisecond
)

// Scanner reads many partitions as one, in constant memory.
type Scanner struct {
	Pool *kafka.Pool
	// Keep is as in Cursor.
	Keep func(key, value []byte) bool
	// Progress, if set, is told now and then how many records have been read.
	Progress func(done, total int64)
}

// lane is a span that is being read.
type lane struct {
	Cursor
	end     int64
	fetched []Record
}

// Scan visits the records of the spans: each partition's in order, and those of
// different partitions by the time of publishing. An error from visit ends it.
func (s Scanner) Scan(ctx context.Context, spans []kafka.Span, visit func(Record) error) error {
	var lanes []*lane
	var done, total int64
	for _, span := range spans {
		if span.From < span.To {
			lanes = append(lanes, &lane{Cursor: Cursor{Pool: s.Pool, TopicPartition: span.TopicPartition, Next: span.From, Keep: s.Keep}, end: span.To})
			total += span.To - span.From
		}
	}
	fetchSize := min(max(scanMemory/(len(lanes)+1), 128<<10), 2<<20)
	for {
		for _, l := range lanes {
			for len(l.fetched) == 0 && l.Next < l.end {
				from := l.Next
				if err := l.fill(ctx, fetchSize); err != nil {
					return err
				}
				if done += min(l.Next, l.end) - from; s.Progress != nil {
					s.Progress(done, total)
				}
			}
		}
		if lanes = slices.DeleteFunc(lanes, func(l *lane) bool { return len(l.fetched) == 0 }); len(lanes) == 0 {
			return nil
		}
		first := slices.MinFunc(lanes, func(a, b *lane) int { return a.fetched[0].Published.Compare(b.fetched[0].Published) })
		if err := visit(first.fetched[0]); err != nil {
			return err
		}
		first.fetched = first.fetched[1:]
	}
}

func (l *lane) fill(ctx context.Context, maxBytes int) error {
	from := l.Next
	records, err := l.Fetch(ctx, maxBytes, 500*time.Millisecond)
	if errors.Is(err, kafkago.OffsetOutOfRange) { // Retention may have overtaken the scan.
		if starts, _ := l.Pool.Offsets(ctx, []string{l.TopicPartition.Topic}, kafka.Earliest); starts[l.TopicPartition] > from {
			l.Next, err = starts[l.TopicPartition], nil
		}
	}
	if err == nil && l.Next == from {
		err = fmt.Errorf("reading %s: nothing could be read at offset %d, which is before its end", l.TopicPartition, from)
	}
	l.fetched = slices.DeleteFunc(records, func(r Record) bool { return r.Offset >= l.end })
	return err
}

// Follow visits the records of the spans, which must cover their topics, and
// then each that is added, until ctx ends.
func (s Scanner) Follow(ctx context.Context, spans []kafka.Span, visit func(Record) error) error {
	for {
		if err := s.Scan(ctx, spans, visit); err != nil {
			return err
		}
		s.Progress = nil
		var topics []string
		read := map[kafka.TopicPartition]int64{}
		for _, span := range spans {
			topics, read[span.TopicPartition] = append(topics, span.Topic), span.To
		}
		pause.For(ctx, followEvery)
		var err error
		if spans, err = s.Pool.SpansFrom(ctx, slices.Compact(topics), read); err != nil {
			return err
		}
	}
}
