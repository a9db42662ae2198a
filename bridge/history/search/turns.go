package search

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// turnWait is how long a request waits for a turn before it answers that it is queued.
const turnWait = 2 * time.Second

// ErrBusy means that other requests kept one from reading. It can be tried again.
var ErrBusy = errors.New("the console is busy with other requests; this one will be tried again")

// turns bounds how many requests read Kafka at once, and so the memory and the
// processor time that the console can take from deliveries.
type turns struct {
	slots   chan struct{}
	waiting *atomic.Int32
}

func newTurns(n int) turns { return turns{make(chan struct{}, n), new(atomic.Int32)} }

// take runs work in turn, or returns ErrBusy. While others wait, a slot rests
// for as long as it has worked.
func (t turns) take(ctx context.Context, work func() error) error {
	wait, cancel := context.WithTimeoutCause(ctx, turnWait, ErrBusy)
	defer cancel()
	t.waiting.Add(1)
	select {
	case t.slots <- struct{}{}:
		t.waiting.Add(-1)
	case <-wait.Done():
		t.waiting.Add(-1)
		return context.Cause(wait)
	}
	defer func(began time.Time) {
		if t.waiting.Load() == 0 {
			<-t.slots
		} else {
			time.AfterFunc(min(time.Since(began), stepTime), func() { <-t.slots })
		}
	}(time.Now())
	return work()
}
