package admission

import (
	"context"
	"errors"
	"time"
)

var (
	// ErrDisplaced is why a connection was closed to make room.
	ErrDisplaced = errors.New("the request was slow, and its connection was closed to make room for another")
	// ErrNoMemory means that a request waited for memory in vain.
	ErrNoMemory = errors.New("too many bytes are in flight")
)

// acquire gives c more of a resource. If there is too little, it waits its turn, and
// then closes connections as their grace ends.
func (l *Listener) acquire(ctx context.Context, c *Conn, r resource, amount int) error {
	p := &l.pools[r]
	line := p.line
	if c.trusted.Load() {
		line = p.trustedLine
	}
	if len(line) == 0 && l.take(c, r, amount) {
		return nil
	}
	if r == memory {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, l.options.Wait, ErrNoMemory)
		defer cancel()
	}
	select {
	case line <- struct{}{}:
		defer func() { <-line }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for ctx.Err() == nil {
		if l.take(c, r, amount) {
			return nil
		}
		victim, expires := l.nextToGo(c, r)
		if left := time.Duration(expires - l.now()); left <= 0 {
			victim.displace(expires)
		} else {
			select {
			case <-p.freed:
			case <-time.After(min(left, recheck)):
			case <-ctx.Done():
			}
		}
	}
	return context.Cause(ctx)
}

func (l *Listener) take(c *Conn, r resource, amount int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pools[r].free < amount || c.ctx.Err() != nil {
		return false
	}
	l.pools[r].free -= amount
	c.held[r].Add(int64(amount))
	if r == slots {
		c.index, l.conns = len(l.conns), append(l.conns, c)
	}
	return true
}

// giveBack lowers what c holds of a resource to keep.
func (l *Listener) giveBack(c *Conn, r resource, keep int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	amount := int(c.held[r].Load()) - keep
	if amount <= 0 {
		return
	}
	l.pools[r].free += amount
	c.held[r].Store(int64(keep))
	if r == slots {
		n := len(l.conns) - 1
		l.conns[c.index], l.conns[n].index = l.conns[n], c.index
		l.conns[n], l.conns = nil, l.conns[:n]
	}
	select {
	case l.pools[r].freed <- struct{}{}:
	default:
	}
}

// nextToGo returns the holder of a resource whose grace ends first, and when, which
// is never if there is none. Trusted connections are spared unless they hold over
// half: a proxy's connection is trusted, yet its next request may be anyone's.
func (l *Listener) nextToGo(newcomer *Conn, r resource) (*Conn, int64) {
	type class struct {
		first   *Conn
		expires int64
		held    int
	}
	trusted, others := class{expires: never}, class{expires: never}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.conns {
		held, expires, class := int(c.held[r].Load()), c.expires.Load(), &others
		if held == 0 || c == newcomer || expires == displaced {
			continue
		}
		if c.trusted.Load() {
			class = &trusted
		}
		if class.held += held; expires < class.expires {
			class.first, class.expires = c, expires
		}
	}
	overHalf := trusted.held > l.pools[r].size/2
	if r == slots {
		l.full.Store(true)
		l.crowded.Store(overHalf)
	}
	if overHalf && others.expires > l.now() && trusted.expires < others.expires {
		return trusted.first, trusted.expires
	}
	return others.first, others.expires
}
