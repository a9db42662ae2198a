package consumer

import (
	"cmp"
	"errors"
	"sync"
	"time"
)

// Unavailable returns a handler's error for a failure that may be no fault of the event's, such as
// a timeout of a service that the handler calls. It counts toward Config.MaxAttempts only if the handler
// has finished another event since this one last failed. Other resources' events are tried meanwhile.
func Unavailable(err error) error { return &unavailableError{cmp.Or(err, errors.New("unavailable"))} }

type unavailableError struct{ error }

func (e *unavailableError) Unwrap() error { return e.error }

// maxOutageWait is the longest wait between two attempts during an outage, and so how soon its end is noticed.
const maxOutageWait = 2 * time.Second

// outage tells a handler that is failing for all events from one that is failing for some.
type outage struct {
	mu sync.Mutex
	// working is when the latest of the calls that succeeded began.
	working time.Time
	// began is zero unless every call since has been Unavailable.
	began time.Time
}

func (o *outage) succeeded(callBegan time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if callBegan.After(o.working) {
		o.working, o.began = callBegan, time.Time{}
	}
}

func (o *outage) failed() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.began = cmp.Or(o.began, time.Now())
}

// workedSince reports whether a call that began after a time has succeeded.
func (o *outage) workedSince(t time.Time) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.working.After(t)
}

func (o *outage) lasted() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.began.IsZero() {
		return 0
	}
	return time.Since(o.began) + 1
}
