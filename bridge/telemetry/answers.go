package telemetry

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge"
)

// Answered times the answer to an authentic delivery, which has just been written.
// Its headers came at arrived, and it was due within deadline of its body.
func (t *Telemetry) Answered(report *bridge.Report, arrived time.Time, deadline time.Duration) {
	took := time.Since(report.Received)
	t.duration.Observe(took.Seconds())
	if took <= deadline {
		return
	}
	t.late.Inc()
	attrs := []slog.Attr{
		slog.String("endpoint", report.Endpoint.Name), slog.String("outcome", string(report.Outcome())),
		milliseconds("duration_ms", took), milliseconds("deadline_ms", deadline),
		milliseconds("stalled_ms", t.stalls.since(report.Received)), milliseconds("read_ms", report.Received.Sub(arrived)),
	}
	for stage, interval := range report.Stages() {
		attrs = append(attrs, milliseconds(stage.String()+"_ms", interval.To.Sub(interval.From)))
	}
	attrs = append(attrs, milliseconds("buffer_ms", report.Buffering))
	t.log.LogAttrs(context.Background(), slog.LevelWarn, "answer was late", attrs...)
}

func milliseconds(key string, d time.Duration) slog.Attr { return slog.Int64(key, d.Milliseconds()) }

// heartbeat is how often the process checks that it is being run. A beat that is
// later than that again is a stall.
const heartbeat = 50 * time.Millisecond

// stalls records when the process was not run, because the machine was starved,
// its container throttled, or the process paused. It tells such a late answer
// from one that the bridge itself made late.
type stalls struct {
	mu     sync.Mutex
	due    time.Time // of the next beat; zero unless WatchStalls is running
	recent [256]bridge.Interval
	count  int
}

// WatchStalls measures the time for which the process is not run, until ctx ends.
func (t *Telemetry) WatchStalls(ctx context.Context) {
	for {
		t.stalled.Add(t.stalls.beat(time.Now()).Seconds())
		select {
		case <-time.After(heartbeat):
		case <-ctx.Done():
			return
		}
	}
}

// beat returns the length of the stall that it ends, if any.
func (s *stalls) beat(now time.Time) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	stall := s.current(now)
	s.due = now.Add(heartbeat)
	if stall != (bridge.Interval{}) {
		s.recent[s.count%len(s.recent)] = stall
		s.count++
	}
	return stall.To.Sub(stall.From)
}

// current returns the stall that the next beat will record: after a pause, an answer may run first.
func (s *stalls) current(now time.Time) bridge.Interval {
	if s.due.IsZero() || now.Sub(s.due) < heartbeat {
		return bridge.Interval{}
	}
	return bridge.Interval{From: s.due, To: now}
}

// since returns how long the process has been stalled since a time.
func (s *stalls) since(from time.Time) (total time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stall := range append(s.recent[:], s.current(time.Now())) {
		if stall.To.After(from) {
			total += min(stall.To.Sub(from), stall.To.Sub(stall.From))
		}
	}
	return total
}
