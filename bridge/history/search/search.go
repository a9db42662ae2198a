// Package search lists and finds events for the console, from the newest back. It works in
// short steps, and bounds what it reads, so that searching does not disturb deliveries.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/internal/cached"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/topics"
)

// recentFor is how long one reading of the newest records serves everyone.
const recentFor = 1500 * time.Millisecond

// Engine searches some topics. It is safe for concurrent use.
type Engine struct {
	Recent cached.Value[*Recent]

	reader     *read.Reader
	topics     topics.Set
	searches   searches
	undeclared atomic.Pointer[[]string]
	// Reading a range of history takes a turn from the first, and reading one record from the second.
	ranges, records turns
}

// New returns an engine, which reads nothing until it is asked.
func New(reader *read.Reader, topics topics.Set) *Engine {
	e := &Engine{reader: reader, topics: topics, ranges: newTurns(1), records: newTurns(2)}
	e.Recent.Load, e.Recent.Lifetime = e.loadRecent, recentFor
	return e
}

// AlsoRead has the engine read some dead-letter topics that are not among its own, in place of those that it was given before.
func (e *Engine) AlsoRead(topics []string) { e.undeclared.Store(&topics) }

// Undeclared returns what AlsoRead was last given.
func (e *Engine) Undeclared() []string { return *cmp.Or(e.undeclared.Load(), new([]string)) }

// Progress is how far a request has got, in records. The caller asks again until it is Done.
type Progress struct {
	Done bool  `json:"done"`
	Read int64 `json:"read"`
	Left int64 `json:"left"`
	// Queued is set if other searches kept this one from reading.
	Queued bool `json:"queued,omitempty"`
}

// ErrNoRecord is wrapped by the error for an offset that a partition does not have.
var ErrNoRecord = errors.New("retention may have removed it")

// Record returns one record in full.
func (e *Engine) Record(ctx context.Context, partition kafka.TopicPartition, offset int64) (found read.Record, err error) {
	err = e.records.take(ctx, func() error {
		spans, err := e.reader.Spans(ctx, []string{partition.Topic}, kafka.Earliest, kafka.Latest)
		i := slices.IndexFunc(spans, func(span read.Span) bool {
			return span.TopicPartition == partition && span.From <= offset && offset < span.To
		})
		if i < 0 {
			return err
		}
		spans[i].From, spans[i].To = offset, offset+1
		return history.Scanner{Reader: e.reader, FetchBytes: 16 << 10}.Scan(ctx, spans[i:i+1], func(r read.Record) error {
			found = r
			return nil
		})
	})
	if err == nil && found.Topic == "" {
		err = fmt.Errorf("%s has no record at offset %d; %w", partition, offset, ErrNoRecord)
	}
	return found, err
}
