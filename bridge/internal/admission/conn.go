package admission

import (
	"bytes"
	"context"
	"math"
	"net"
	"sync/atomic"
	"time"
)

// The grace periods. Headers usually come in a connection's first packet; a TLS
// handshake or a body can take several round trips, or a retransmission.
const (
	headerGrace = 250 * time.Millisecond
	bodyGrace   = time.Second
)

// The values of Conn.expires that are no time.
const (
	never     = math.MaxInt64
	displaced = -1
)

// What headers take in memory, at most. A short line takes many times its length once it is in a map.
const (
	byteCost = 2
	lineCost = 100
	// HeaderAllowance is what a connection's headers may take without counting as shared memory.
	HeaderAllowance = 16 << 10
)

// Conn is an admitted connection. A handler calls Begin, and then may call
// Reserve, Hold and End.
type Conn struct {
	net.Conn // raw, or TLS over it
	raw      net.Conn
	listener *Listener
	ctx      context.Context
	cancel   context.CancelCauseFunc

	// expires is when its grace ends, on the listener's clock.
	expires atomic.Int64
	// trusted is set if its last request was authentic.
	trusted atomic.Bool
	// The listener's lock guards index, and changes to held.
	index int
	held  [resources]atomic.Int64

	inBody atomic.Bool
	// header is the cost of the current request's headers, of which paid is in held.
	header, paid atomic.Int64
	// handshake is the cost of what TLS keeps of its handshake.
	handshake int64
	// lastLines counts the lines in the last read, which may be the next request's.
	lastLines int
}

func newConn(l *Listener, raw net.Conn) *Conn {
	c := &Conn{Conn: raw, raw: raw, listener: l}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.expires.Store(never)
	return c
}

func (c *Conn) admitted() *Conn { return c }

// Begin says that a request's headers have arrived.
func (c *Conn) Begin() error {
	c.inBody.Store(true)
	c.allow(bodyGrace)
	return c.payForHeaders()
}

// Reserve takes shared memory until the request has been answered. The body's
// grace begins anew, as the wait was not the client's doing.
func (c *Conn) Reserve(size int) error {
	err := c.listener.acquire(c.ctx, c, memory, size)
	c.allow(bodyGrace)
	return err
}

// Unreserve gives back some of what was reserved.
func (c *Conn) Unreserve(size int) { c.listener.giveBack(c, memory, int(c.held[memory].Load())-size) }

// Hold keeps the connection from being displaced until End. It is for work that
// the client cannot prolong. It fails if it comes too late.
func (c *Conn) Hold() error {
	if !c.expireAt(never) {
		return ErrDisplaced
	}
	return nil
}

// End says that only the writing of the answer is left. After an authentic
// request, the connection is among the last to be displaced.
func (c *Conn) End(authentic bool) {
	c.trusted.Store(authentic)
	if authentic {
		c.allow(bodyGrace)
	} else if c.expires.Load() == never {
		c.allow(headerGrace)
	}
}

// Crowded reports whether the connection should be closed after its answer, as
// newcomers are waiting for connections that may never be idle for long.
func (c *Conn) Crowded() bool { return c.listener.crowded.Load() }

// Err returns ErrDisplaced if the connection was displaced, and otherwise nil.
func (c *Conn) Err() error {
	if c.expires.Load() == displaced {
		return ErrDisplaced
	}
	return nil
}

// idle prepares for the next request.
func (c *Conn) idle() {
	if c.listener.full.Load() && !c.trusted.Load() { // Or it could stay for good, with a request in each grace period.
		c.displace(c.expires.Load())
	}
	if c.held[memory].Load() > 0 {
		c.listener.giveBack(c, memory, 0)
	}
	cost := c.handshake
	if !c.trusted.Load() {
		cost += int64(c.lastLines) * lineCost
	}
	c.header.Store(cost)
	c.paid.Store(0)
	c.inBody.Store(false)
}

// Read counts headers as they arrive, as the server parses them before any handler can.
func (c *Conn) Read(p []byte) (int, error) {
	if c.inBody.Load() {
		n, err := c.Conn.Read(p)
		c.countLines(p[:n])
		return n, err
	}
	if err := c.payForHeaders(); err != nil { // For those that came with the last request.
		return 0, err
	}
	n, err := c.Conn.Read(p)
	c.countLines(p[:n])
	header := p[:n]
	const skipped = 4 // The server ignores that many line breaks before a request.
	if end := bytes.Index(header[min(n, skipped):], []byte("\n\r\n")); end >= 0 {
		header = header[:skipped+end+1]
	}
	c.header.Add(int64(n*byteCost + bytes.Count(header, newline)*lineCost))
	if err := c.payForHeaders(); err != nil { // Before the server has parsed them.
		return 0, err
	}
	return n, err
}

var newline = []byte("\n")

func (c *Conn) countLines(read []byte) {
	if len(read) > 1 { // The server reads single bytes only to notice a closed connection.
		c.lastLines = bytes.Count(read[max(0, len(read)-4096):], newline) // It buffers no more.
	}
}

func (c *Conn) payForHeaders() error {
	due := c.header.Load() - HeaderAllowance - c.paid.Load()
	if due <= 0 {
		return nil
	}
	c.paid.Add(due)
	if err := c.listener.acquire(c.ctx, c, memory, int(due)); err != nil {
		_ = c.Close() // Or the server would answer 400, which a sender may not retry.
		return err
	}
	return nil
}

func (c *Conn) allow(grace time.Duration) { c.expireAt(c.listener.now() + int64(grace)) }

func (c *Conn) expireAt(when int64) bool {
	old := c.expires.Load()
	return old != displaced && c.expires.CompareAndSwap(old, when)
}

// displace closes the connection, unless it has moved on since its grace was looked at.
func (c *Conn) displace(expires int64) {
	if expires == displaced || !c.expires.CompareAndSwap(expires, displaced) {
		return
	}
	c.cancel(ErrDisplaced)
	_ = c.raw.Close() // Nothing more will be said on it.
	c.release()
	if tell := c.listener.options.Displaced; tell != nil {
		tell(c.raw.RemoteAddr())
	}
}

// Close frees all that the connection holds.
func (c *Conn) Close() error {
	c.cancel(net.ErrClosed)
	defer c.release()
	return c.Conn.Close()
}

func (c *Conn) release() {
	c.listener.giveBack(c, memory, 0)
	c.listener.giveBack(c, slots, 0)
}

// CloseWrite lets the server deliver an answer to a client that is still sending.
func (c *Conn) CloseWrite() error {
	if halves, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return halves.CloseWrite()
	}
	return nil
}
