package telemetry

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// A routine line waits for others until flushAfter has passed, or flushAt are waiting.
const (
	flushAfter = 20 * time.Millisecond
	flushAt    = 256
)

// routine holds the records of the lines that may wait, and are dropped first. They
// share a write, and are formatted in one go, which takes half the time that it
// does between other work. Their values must therefore not change once logged.
type routine struct {
	out   *Output
	timer *time.Timer

	mu      sync.Mutex
	waiting []heldRecord
}

type heldRecord struct {
	slog.Record
	format slog.Handler
}

func newRoutine(out *Output) *routine {
	r := &routine{out: out}
	r.timer = time.AfterFunc(flushAfter, r.flush)
	return r
}

// hold takes a record, and the handler that will format it into r.
func (r *routine) hold(record slog.Record, format slog.Handler) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.waiting = append(r.waiting, heldRecord{record.Clone(), format}); len(r.waiting) {
	case 1:
		r.timer.Reset(flushAfter)
	case flushAt:
		r.timer.Reset(0)
	}
}

// flush has the output write all that waits, here and in its own queue.
func (r *routine) flush() {
	r.queue()
	r.out.flush()
}

// queue formats the records that wait.
func (r *routine) queue() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.waiting {
		_ = r.waiting[i].format.Handle(context.Background(), r.waiting[i].Record) // Write never fails.
	}
	clear(r.waiting)
	if r.waiting = r.waiting[:0]; cap(r.waiting) > 4*flushAt { // Gives back what a burst made it grow to.
		r.waiting = nil
	}
}

func (r *routine) Write(lines []byte) (int, error) {
	r.out.add(lines, maxRoutine)
	return len(lines), nil
}
