package socket

import (
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

// LazyDeadlines returns a connection that keeps deadlines as conn does, but moves
// a timer to a later time only once it has fired. An HTTP server sets six
// deadlines for each request, and hardly any is reached.
func LazyDeadlines(conn net.Conn) net.Conn {
	return &lazy{Conn: conn, read: deadline{arm: conn.SetReadDeadline}, write: deadline{arm: conn.SetWriteDeadline}}
}

type lazy struct {
	net.Conn
	read, write deadline
}

func (c *lazy) SetReadDeadline(t time.Time) error  { return c.read.set(t) }
func (c *lazy) SetWriteDeadline(t time.Time) error { return c.write.set(t) }
func (c *lazy) SetDeadline(t time.Time) error      { return errors.Join(c.read.set(t), c.write.set(t)) }

func (c *lazy) Read(p []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(p); !c.read.premature(err) {
			return n, err
		}
	}
}

func (c *lazy) Write(p []byte) (total int, err error) {
	for {
		n, err := c.Conn.Write(p[total:])
		if total += n; !c.write.premature(err) {
			return total, err
		}
	}
}

func (c *lazy) CloseWrite() error { return CloseWrite(c.Conn) }

type deadline struct {
	arm func(time.Time) error

	mu sync.Mutex
	// armed is never later than wanted. The zero time is the latest.
	wanted, armed time.Time
}

func (d *deadline) set(t time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.wanted = t; t.IsZero() || !d.armed.IsZero() && !t.Before(d.armed) {
		return nil
	}
	d.armed = t
	return d.arm(t)
}

// premature reports whether err is a timeout that came before the wanted deadline, which it then arms.
func (d *deadline) premature(err error) bool {
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.wanted.IsZero() && time.Until(d.wanted) <= 0 {
		return false
	}
	d.armed = d.wanted
	return d.arm(d.wanted) == nil
}
