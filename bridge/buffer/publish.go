package buffer

import (
	"context"
	"sync"

	"github.com/hookbus/hookbus/bridge"
)

// Publish empties some queues, whoever's they are, and returns how many events left them.
// It stops when no more can be published, with the reason why one could not.
func (b *Buffer) Publish(ctx context.Context, pipeline *bridge.Pipeline, queues []Queue) (published int64, failure error) {
	t := new(tally)
	d := b.newDrain(pipeline, func() error { return nil }, t)
	d.unopened = retry // They may be another deployment's, for which they are not stuck.
	for before := int64(-1); t.published > before; {
		before = t.published
		d.pass(ctx, func() []Queue { return queues })
		d.running.Wait()
	}
	return t.published, t.failure
}

// tally is the Observer of Publish.
type tally struct {
	mu        sync.Mutex
	published int64
	failure   error
}

func (t *tally) Drained(result bridge.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if result.Outcome == bridge.Unavailable {
		t.failure = result.Err
	} else {
		t.published++
	}
}

func (t *tally) Stuck(_, _ string, reason error) {
	t.Drained(bridge.Result{Outcome: bridge.Unavailable, Err: reason})
}

func (t *tally) Recovered(bridge.Result) {}

func (t *tally) Polled(*Status) {}
