package bridge

import (
	"errors"
	"iter"
	"net/http"
	"time"
)

// Report is what became of a request.
type Report struct {
	Request
	// Authentic is set if the request came from the provider. If not, Err says
	// why it was refused, and the fields below it are zero.
	Authentic bool
	Err       error

	Matched Matches
	Trace   Trace
	// Verified and Parsed are when those steps ended.
	Verified, Parsed time.Time
	// Buffering is how long the buffer took over the events that Kafka did not take.
	Buffering time.Duration
	// Results has one entry for each of the payload's events.
	Results []Result
	// Reply is the text that the provider expects in a 200, where it expects any.
	Reply string
}

// Result is what became of an event.
type Result struct {
	Event   *Event
	Outcome Outcome
	// Err says why the outcome is Unavailable.
	Err error
	// Buffered is set if the buffer has an Unavailable event. If not, BufferErr says why.
	Buffered  bool
	BufferErr error
	// These are when each stage ended, or zero if it did not run.
	Claimed, Published time.Time
}

func (r Result) with(outcome Outcome, err error) Result {
	r.Outcome, r.Err = outcome, err
	return r
}

// Outcome is what became of a request or an event, in a word.
type Outcome string

// The outcomes. The first three mean that Kafka has the event.
const (
	Published   Outcome = "published"
	Duplicate   Outcome = "duplicate"
	Quarantined Outcome = "quarantined"
	// Acknowledged is an authentic request with no event in it: a handshake, or an empty batch.
	Acknowledged Outcome = "acknowledged"
	Rejected     Outcome = "rejected"
	TooLarge     Outcome = "too_large"
	Unavailable  Outcome = "unavailable"
)

// Outcome sums the report up. A request is Unavailable if any of its events is,
// and a Duplicate only if all are. A failure that is not known to be the
// client's fault is temporary.
func (r *Report) Outcome() Outcome {
	if _, ok := errors.AsType[*Rejection](r.Err); ok {
		return Rejected
	}
	if _, ok := errors.AsType[*http.MaxBytesError](r.Err); ok {
		return TooLarge
	}
	if !r.Authentic {
		return Unavailable
	}
	if len(r.Results) == 0 {
		return Acknowledged
	}
	outcome := Duplicate
	for _, result := range r.Results {
		if outcome == Duplicate || result.Outcome == Unavailable {
			outcome = result.Outcome
		}
	}
	return outcome
}

// Stage is a timed part of the pipeline.
type Stage int

// The stages, in order.
const (
	StageVerify Stage = iota
	StageParse
	StageClaim
	StagePublish
	StageCount
)

// String returns the stage's name in metrics and traces.
func (s Stage) String() string {
	return [StageCount]string{"verify", "normalize", "claim", "publish"}[s]
}

// Interval is when a stage began and ended.
type Interval struct{ From, To time.Time }

// Stages yields the stages that ran for an authentic request. Of several events,
// the slowest ends a stage.
func (r *Report) Stages() iter.Seq2[Stage, Interval] {
	return func(yield func(Stage, Interval) bool) {
		ends := [StageCount]time.Time{StageVerify: r.Verified, StageParse: r.Parsed}
		for i := range r.Results {
			result := &r.Results[i]
			for stage, end := range [...]time.Time{StageClaim: result.Claimed, StagePublish: result.Published} {
				if end.After(ends[stage]) {
					ends[stage] = end
				}
			}
		}
		from := r.Received
		for stage, end := range ends {
			if end.Before(from) {
				continue
			}
			if !yield(Stage(stage), Interval{from, end}) {
				return
			}
			from = end
		}
	}
}
