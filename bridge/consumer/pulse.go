package consumer

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/pause"
)

// pulse notices that the process was frozen for so long that its partitions may
// have gone to another member. Kafka says so only at the next heartbeat, and by
// then thousands of held events would have been handled as if they were current.
type pulse struct {
	limit time.Duration
	born  time.Time
	// last is the time of the latest beat, since born.
	last atomic.Int64
}

func newPulse(sessionTimeout time.Duration) *pulse {
	// The last heartbeat may have been a quarter of the session before the freeze.
	return &pulse{limit: sessionTimeout * 3 / 4, born: time.Now()}
}

// run beats until ctx ends or it finds a freeze, after which check fails for good.
func (p *pulse) run(ctx context.Context) error {
	for pause.For(ctx, p.limit/10) {
		now := time.Since(p.born)
		if err := p.check(); err != nil {
			return err
		}
		p.last.Store(int64(now))
	}
	return ctx.Err()
}

func (p *pulse) check() error {
	if gap := time.Since(p.born) - time.Duration(p.last.Load()); gap > p.limit {
		return fmt.Errorf("%w: the process stood still for %s", errStartOver, gap.Round(time.Second))
	}
	return nil
}
