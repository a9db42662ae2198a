package reconcile

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/payments"
)

// doubled returns a wait that has been doubled some times, up to a limit.
func doubled(wait time.Duration, times int64, limit time.Duration) time.Duration {
	return time.Duration(min(float64(wait)*math.Exp2(float64(times)), float64(limit)))
}

func (w *worker) keepFetching(ctx context.Context) {
	var fetches sync.WaitGroup
	defer fetches.Wait()
	room := semaphore.NewWeighted(sideBySide)
	for room.Acquire(ctx, 1) == nil {
		if failures := w.failures.Load(); failures > 0 {
			pause.For(ctx, doubled(50*time.Millisecond, failures, min(w.Overdue, 30*time.Second)))
		}
		limited, cancel := context.WithTimeout(ctx, taskTimeout)
		ask, _ := w.Tables.Claim(limited, w.Endpoint.Source(), min(taskTimeout+time.Minute, 10*w.Overdue)) // sync says when the database is down.
		if cancel(); ask == nil {
			room.Release(1)
			pause.For(ctx, time.Second)
			continue
		}
		fetches.Go(func() {
			defer room.Release(1)
			next := w.fetch(ctx, ask)
			limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
			defer cancel()
			_ = w.Tables.Finish(limited, ask, next) // Otherwise it falls due when its lease ends.
		})
	}
}

// fetch returns when to ask again, or zero for never.
func (w *worker) fetch(ctx context.Context, ask *payments.Ask) (next time.Time) {
	limited, cancel := context.WithTimeout(ctx, taskTimeout)
	defer cancel()
	var outdated bool
	err := w.Tables.AwaitCurrent(limited)
	if err == nil {
		outdated, err = w.Tables.Outdated(limited, ask)
	}
	if err == nil && outdated {
		return next
	} else if err == nil {
		err = w.Fetch(limited, ask)
	}
	outcome, retry := w.ended(ctx, taskFetch, err, "subject", ask.Target.ID), doubled(min(w.Overdue, 15*time.Second), ask.Tries, time.Hour)
	if outcome == outcomeRefused || outcome == outcomeFailed {
		w.failures.Add(1)
		return time.Now().Add(retry)
	}
	switch w.failures.Store(0); {
	case ask.Cause == payments.Unsettled:
		return time.Now().Add(doubled(w.Overdue, ask.Tries, payments.Horizon))
	case outcome == outcomeUnknown && ask.Tries+1 < maxTries:
		return time.Now().Add(retry)
	}
	return next
}
