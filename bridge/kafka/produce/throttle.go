package produce

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/pause"
)

// throttle is a broker's demand that a client over its quota send nothing for
// a while. A record sent in spite of it lies unread in the socket, and is written
// after its delivery has been told that it failed.
type throttle struct {
	until atomic.Pointer[time.Time]
}

func (t *throttle) impose(d time.Duration) {
	if d > t.left() {
		t.until.Store(new(time.Now().Add(d)))
	}
}

func (t *throttle) left() time.Duration {
	until := t.until.Load()
	if until == nil {
		return 0
	}
	left := time.Until(*until)
	if left <= 0 {
		t.until.CompareAndSwap(until, nil)
	}
	return max(left, 0)
}

// wait sits the throttle out, or refuses at once if that would leave no time to publish.
func (t *throttle) wait(ctx context.Context, deadline time.Time) error {
	left := t.left()
	switch {
	case left == 0:
		return nil
	case left+patience > time.Until(deadline):
		return refusal{fmt.Errorf("kafka is throttling this client for another %s; raise its produce quota", left.Round(time.Millisecond))}
	}
	pause.For(ctx, left)
	return ctx.Err()
}
