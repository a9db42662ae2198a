// Package cached shares a value that is costly to load among all who ask for it.
package cached

import (
	"context"
	"sync"
	"time"
)

// LoadTimeout bounds the loading of a shared value.
const LoadTimeout = 10 * time.Second

// Value is loaded once for everyone who asks within its
// lifetime, and not at all while nobody does.
type Value[T any] struct {
	Lifetime time.Duration
	Load     func(ctx context.Context, previous T) (T, error)

	mu      sync.Mutex
	last    Reading[T]
	tried   time.Time
	loading chan struct{}
}

// Reading is the last value that could be loaded, and how the latest attempt ended.
type Reading[T any] struct {
	Value T
	// At is when the value was asked for, or zero if there has been none.
	At  time.Time
	Err error
}

// Get waits for a value that is due, but no longer than ctx allows. It reports
// whether the reading is the outcome of a recent attempt.
func (s *Value[T]) Get(ctx context.Context) (_ Reading[T], fresh bool) {
	s.mu.Lock()
	if s.loading == nil && time.Since(s.tried) > s.Lifetime {
		s.loading = make(chan struct{})
		go s.reload(context.WithoutCancel(ctx), s.last.Value)
	}
	loading := s.loading
	s.mu.Unlock()
	if fresh = loading == nil; !fresh {
		select {
		case <-loading:
			fresh = true
		case <-ctx.Done():
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last, fresh
}

// Current returns a fresh value, or why there is none.
func (s *Value[T]) Current(ctx context.Context) (T, error) {
	last, fresh := s.Get(ctx)
	if !fresh {
		return last.Value, ctx.Err()
	}
	return last.Value, last.Err
}

func (s *Value[T]) reload(ctx context.Context, previous T) {
	ctx, cancel := context.WithTimeout(ctx, LoadTimeout)
	defer cancel()
	began := time.Now()
	value, err := s.Load(ctx, previous)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last.Err = err; err == nil {
		s.last.Value, s.last.At = value, began
	}
	close(s.loading)
	s.tried, s.loading = time.Now(), nil
}
