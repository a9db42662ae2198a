package bridge

import (
	"context"
	"sync/atomic"
	"time"
)

// deadlines lets deliveries that arrive together share a context, and so one timer.
type deadlines struct{ latest atomic.Pointer[deadline] }

type deadline struct {
	context.Context
	made time.Time
}

// after returns a context that ends after a timeout, or up to a 500th of it sooner.
func (d *deadlines) after(timeout time.Duration) context.Context {
	shared := d.latest.Load()
	if shared == nil || time.Since(shared.made) > timeout/500 {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		_ = cancel // Nobody knows when its last user is done.
		shared = &deadline{ctx, time.Now()}
		d.latest.Store(shared)
	}
	return shared.Context
}
