// Package activity counts each endpoint's deliveries by the minute, and adds up
// the counts of all replicas through Redis. It holds nothing of any payload.
package activity

import (
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/buffer"
)

// Minutes is how far back the counts go.
const Minutes = 60

const maxDetail = 300

// Labels is what a Series counts. Every part comes from the configuration or a fixed set.
type Labels struct {
	// Endpoint is empty for the paths that are no endpoint.
	Endpoint string         `json:"endpoint"`
	Outcome  bridge.Outcome `json:"outcome"`
	// Reason is that of a rejection, what became of an event that was answered 503, or sync's task.
	Reason string `json:"reason,omitempty"`
}

// The outcomes that are no answer to a delivery.
const (
	// Recovered is a rejected request that a corrected secret has verified.
	Recovered bridge.Outcome = "recovered"
	// Missed is an event that sync got only from the provider's API.
	Missed bridge.Outcome = "missed"
	// Asked, KeyRefused and AskFailed are how one of sync's tasks ended.
	Asked      bridge.Outcome = "asked"
	KeyRefused bridge.Outcome = "key_refused"
	AskFailed  bridge.Outcome = "ask_failed"
)

// What became of an event that was answered 503.
const (
	Buffered    = "buffered"
	BufferFull  = "buffer_full"
	NotBuffered = "not_buffered"
)

func buffering(result *bridge.Result) string {
	switch {
	case result.Outcome != bridge.Unavailable:
		return ""
	case result.Buffered:
		return Buffered
	case errors.Is(result.BufferErr, buffer.ErrFull):
		return BufferFull
	}
	return NotBuffered
}

// Series is the recent history of one kind of outcome.
type Series struct {
	Labels
	// Last is when it last occurred, which may be long ago, and Detail what was wrong then.
	Last   time.Time `json:"last"`
	Detail string    `json:"detail,omitempty"`
	// Counts is by Unix minute.
	Counts map[int64]int64 `json:"counts"`
}

// PerMinute returns the counts of the last Minutes, oldest first, and their sum.
func (s *Series) PerMinute(now time.Time) (counts [Minutes]int64, total int64) {
	for i := range counts {
		counts[i] = s.Counts[minute(now)-Minutes+1+int64(i)]
		total += counts[i]
	}
	return counts, total
}

func minute(t time.Time) int64 { return t.Unix() / 60 }

// table is a set of series.
type table map[Labels]*Series

// touch returns a labels's series, having noted an occurrence if it is the latest.
func (t table) touch(labels Labels, at time.Time, detail string) *Series {
	series := t[labels]
	if series == nil {
		series = &Series{Labels: labels, Counts: map[int64]int64{}}
		t[labels] = series
	}
	if at.After(series.Last) {
		series.Last, series.Detail = at, detail
	}
	return series
}

// Counter counts one replica's deliveries. It is safe for concurrent use.
type Counter struct {
	bridge.Observer

	mu     sync.Mutex
	series table
}

// NewCounter returns an observer that passes everything on to next.
func NewCounter(next bridge.Observer) *Counter { return &Counter{Observer: next, series: table{}} }

// Ended implements bridge.Observer.
func (c *Counter) Ended(report *bridge.Report) {
	c.Observer.Ended(report)
	var labels Labels
	if report.Endpoint != nil {
		labels.Endpoint = report.Endpoint.Name
	}
	if len(report.Results) == 0 {
		if rejection, ok := errors.AsType[*bridge.Rejection](report.Err); ok {
			labels.Reason = rejection.Reason
		}
		labels.Outcome = report.Outcome()
		c.count(labels, time.Now(), report.Err)
	}
	for i := range report.Results {
		labels.Outcome, labels.Reason = report.Results[i].Outcome, buffering(&report.Results[i])
		c.count(labels, report.Received, report.Results[i].Err)
	}
}

// Note counts something that has just happened.
func (c *Counter) Note(labels Labels) { c.count(labels, time.Now(), nil) }

func (c *Counter) count(labels Labels, at time.Time, cause error) {
	var detail string
	if cause != nil {
		detail = cause.Error()
		detail = strings.ToValidUTF8(detail[:min(len(detail), maxDetail)], "")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.series.touch(labels, at, detail).Counts[minute(at)]++
}

// Snapshot returns a copy of the series. It also forgets the old counts, so it
// must be called now and then.
func (c *Counter) Snapshot(now time.Time) (all []Series) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, series := range c.series {
		maps.DeleteFunc(series.Counts, func(at, _ int64) bool { return at <= minute(now)-Minutes })
		all = append(all, Series{series.Labels, series.Last, series.Detail, maps.Clone(series.Counts)})
	}
	return all
}

// remember takes over the times, but not the counts, of another replica's series.
func (c *Counter) remember(others []Series) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, series := range others {
		c.series.touch(series.Labels, series.Last, series.Detail)
	}
}

// Sum adds up the replicas' series.
func Sum(replicas []Replica) map[Labels]*Series {
	sum := table{}
	for _, replica := range replicas {
		for _, series := range replica.Series {
			total := sum.touch(series.Labels, series.Last, series.Detail)
			for at, count := range series.Counts {
				total.Counts[at] += count
			}
		}
	}
	return sum
}
