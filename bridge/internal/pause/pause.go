// Package pause waits in a way that a context can end.
package pause

import (
	"context"
	"time"
)

// For waits for d. It reports false if ctx ended first.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// Backoff is a series of waits, each twice the last, from Next up to Max.
type Backoff struct{ Next, Max time.Duration }

// Wait makes the next wait. It reports false if ctx ended first.
func (b *Backoff) Wait(ctx context.Context) bool {
	d := b.Next
	b.Next = min(2*d, b.Max)
	return For(ctx, d)
}
