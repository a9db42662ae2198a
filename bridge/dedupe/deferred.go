package dedupe

import (
	"sync"
	"time"
)

// maxDeferral is how long a deferred command waits for a round trip to share.
const maxDeferral = 2 * time.Millisecond

// deferred holds commands that nobody waits for, until the next round trip takes
// them along. It needs no bound: each follows a claim, and a claim takes them all.
type deferred struct {
	mu      sync.Mutex
	waiting []*command
	timer   *time.Timer
	// unanswered counts the commands that are waiting or on their way.
	unanswered int
	idle       sync.Cond
}

// newDeferred takes the function that starts a round trip when none has come in time.
func newDeferred(send func()) *deferred {
	d := &deferred{timer: time.AfterFunc(time.Hour, send)}
	d.timer.Stop()
	d.idle.L = &d.mu
	return d
}

func (d *deferred) add(c *command) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.waiting) == 0 {
		d.timer.Reset(maxDeferral)
	}
	d.waiting, d.unanswered = append(d.waiting, c), d.unanswered+1
}

// take hands over all that wait. The caller must follow with answered.
func (d *deferred) take() (commands []*command) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timer.Stop()
	commands, d.waiting = d.waiting, nil
	return commands
}

func (d *deferred) answered(count int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.unanswered -= count; d.unanswered == 0 {
		d.idle.Broadcast()
	}
}

// wait returns once every command has been answered, or has failed.
func (d *deferred) wait() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.unanswered > 0 {
		d.idle.Wait()
	}
}
