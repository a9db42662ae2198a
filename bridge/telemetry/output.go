package telemetry

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	// maxQueued bounds the bytes that wait for a slow reader. Routine lines stop
	// at maxRoutine, which keeps room for warnings and errors.
	maxQueued  = 4 << 20
	maxRoutine = 3 << 20
	// usualWrite is the most room that is kept between writes.
	usualWrite = 256 << 10
	// flushAfter is how long a routine line waits for others to share a write.
	flushAfter = 20 * time.Millisecond
	// closeTimeout is how long a reader can delay the process's exit.
	closeTimeout = 3 * time.Second
)

var newline = []byte("\n")

// Output is a writer that never blocks and never fails, for a stream such as
// standard error whose reader may stall or go away. Lines are queued, and written
// in order. Those that do not fit, or cannot be written, are dropped and counted.
type Output struct {
	w    io.Writer
	wake chan struct{}
	done chan struct{}

	mu      sync.Mutex
	queue   []byte
	writing int // bytes that have left the queue, and are not yet written
	closed  bool
	// dropped counts lines, of which onResume has been told of reported.
	dropped, reported int64
	onResume          func(dropped int64)
}

// NewOutput starts writing to w. Close must follow.
func NewOutput(w io.Writer) *Output {
	o := &Output{w: w, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go o.run()
	return o
}

// Write queues whole lines, to be written without delay.
func (o *Output) Write(lines []byte) (int, error) {
	o.add(lines, maxQueued)
	o.flush()
	return len(lines), nil
}

// routine is an Output for the lines that may wait, and are dropped first.
type routine struct{ *Output }

func (r routine) Write(lines []byte) (int, error) {
	if first := r.add(lines, maxRoutine); first {
		time.AfterFunc(flushAfter, r.flush)
	}
	return len(lines), nil
}

// Dropped returns the number of lines lost so far.
func (o *Output) Dropped() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.dropped
}

// Close writes what is queued, unless the reader keeps it waiting for three seconds.
func (o *Output) Close() {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	o.flush()
	select {
	case <-o.done:
	case <-time.After(closeTimeout):
	}
}

// add reports whether the lines are the first in the queue.
func (o *Output) add(lines []byte, limit int) (first bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.writing+len(o.queue)+len(lines) > limit {
		o.dropped += int64(bytes.Count(lines, newline))
		return false
	}
	o.queue = append(o.queue, lines...)
	return len(o.queue) == len(lines)
}

func (o *Output) flush() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *Output) run() {
	defer close(o.done)
	var batch []byte
	var torn bool // The last write ended in the middle of a line.
	for range o.wake {
		if cap(batch) > usualWrite { // Gives back what a stall made it grow to.
			batch = nil
		}
		o.mu.Lock()
		batch, o.queue = o.queue, batch[:0]
		o.writing = len(batch)
		closed := o.closed
		o.mu.Unlock()
		if len(batch) == 0 {
			if closed {
				return
			}
			continue
		}

		if torn {
			_, _ = o.w.Write(newline) // If it fails, so does the next.
		}
		n, _ := o.w.Write(batch) // n says all that matters.
		if n > 0 {
			torn = n < len(batch) && batch[n-1] != '\n'
		}
		o.wrote(bytes.Count(batch[n:], newline))
		if closed {
			o.flush()
		}
	}
}

// wrote ends a write. The first that loses no line reports the lines lost before it.
func (o *Output) wrote(lost int) {
	o.mu.Lock()
	o.writing = 0
	o.dropped += int64(lost)
	unreported, report := o.dropped-o.reported, o.onResume
	if lost > 0 || unreported == 0 || report == nil {
		o.mu.Unlock()
		return
	}
	o.reported = o.dropped
	o.mu.Unlock()
	report(unreported)
}
