package console

import (
	"context"
	"sync"
	"time"
)

// loadTimeout bounds the loading of a shared value.
const loadTimeout = 10 * time.Second

// shared is a value that is loaded once for everyone who asks within its
// lifetime, and not at all while nobody does.
type shared[T any] struct {
	lifetime time.Duration
	load     func(ctx context.Context, previous T) (T, error)

	mu      sync.Mutex
	last    reading[T]
	tried   time.Time
	loading chan struct{}
}

// reading is the last value that could be loaded, and how the latest attempt ended.
type reading[T any] struct {
	value T
	// at is when the value was asked for, or zero if there has been none.
	at  time.Time
	err error
}

// get waits for a value that is due, but no longer than ctx allows. It reports
// whether the reading is the outcome of a recent attempt.
func (s *shared[T]) get(ctx context.Context) (_ reading[T], fresh bool) {
	s.mu.Lock()
	if s.loading == nil && time.Since(s.tried) > s.lifetime {
		s.loading = make(chan struct{})
		go s.reload(context.WithoutCancel(ctx), s.last.value)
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

// current returns a fresh value, or why there is none.
func (s *shared[T]) current(ctx context.Context) (T, error) {
	last, fresh := s.get(ctx)
	if !fresh {
		return last.value, ctx.Err()
	}
	return last.value, last.err
}

func (s *shared[T]) reload(ctx context.Context, previous T) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	began := time.Now()
	value, err := s.load(ctx, previous)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last.err = err; err == nil {
		s.last.value, s.last.at = value, began
	}
	close(s.loading)
	s.tried, s.loading = time.Now(), nil
}
