package consumer

import (
	"sync"
	"time"
)

// gauge follows where a partition stands against the end of its log.
type gauge struct {
	mu sync.Mutex
	// start is where reading began, and fetched where it goes on. Both are -1 until known.
	start, fetched int64
	// stable is where the first open transaction begins, or else the end.
	stable, end int64
	// standing is the offset last seen, which has stood with records waiting since standingSince.
	standing      int64
	standingSince time.Time
	// starvedSince is when records were first seen to wait with none being fetched.
	starvedSince time.Time
}

func newGauge() *gauge { return &gauge{start: -1, fetched: -1, standingSince: time.Now()} }

func (g *gauge) startAt(offset int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.start, g.fetched = offset, offset
}

// receive notes a fetch of the offsets [first, next), and returns the one that was expected first.
func (g *gauge) receive(first, next, end int64) (expected int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if expected = g.fetched; expected < 0 {
		expected = first
	}
	if g.fetched < 0 || g.start == g.fetched || first < g.start {
		g.start = first
	}
	g.fetched, g.end, g.starvedSince = next, end, time.Time{}
	return expected
}

// measure notes the bounds of the log, and returns how long records have waited
// in it while the partition was asking for more.
func (g *gauge) measure(oldest, stable, end int64, hungry bool) (starved time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stable, g.end, g.start = stable, end, max(g.start, oldest)
	if !hungry || max(g.fetched, oldest) >= stable {
		g.starvedSince = time.Time{}
		return 0
	}
	if g.starvedSince.IsZero() {
		g.starvedSince = time.Now()
	}
	return time.Since(g.starvedSince)
}

// read takes the offset below which the work is done, or 0 if none is yet.
func (g *gauge) read(done int64) (offset, lag int64, stalled time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	offset = max(done, g.start, 0)
	if lag = max(g.end-offset, 0); lag == 0 || offset != g.standing {
		g.standing, g.standingSince = offset, time.Now()
		return offset, lag, 0
	}
	return offset, lag, time.Since(g.standingSince)
}

// atOpenTransaction reports whether a transaction keeps the records from an offset unreadable.
func (g *gauge) atOpenTransaction(offset int64) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return offset == g.stable && g.stable < g.end
}
