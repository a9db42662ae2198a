// Package admission bounds the connections of an HTTP/1.1 server, and the memory
// of their requests, without letting unauthenticated clients hold either.
//
// A signature cannot be checked until its body has arrived, so until then a real
// sender looks like any other. Each connection therefore has a grace period for
// its headers, and another for its body. When connections or memory run out,
// newcomers wait in line, and the connection whose grace ended first is closed to
// make room. Nothing is closed while there is room.
package admission

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Options configures a Listener.
type Options struct {
	// Connections bounds those that are open.
	Connections int
	// Memory is the bytes that requests share, for what they reserve and for unusually large headers.
	Memory int
	// Wait is the longest that a request waits for memory.
	Wait time.Duration

	// TLS is nil for plain HTTP. A handshake may take HandshakeTimeout.
	TLS              *tls.Config
	HandshakeTimeout time.Duration

	// These are told of each such event, if they are set.
	Displaced       func(peer net.Addr)
	HandshakeFailed func(peer net.Addr, err error)
}

// resource is something that connections compete for.
type resource int

const (
	slots resource = iota
	memory
	resources
)

// recheck is how soon a newcomer notices that a busy connection has gone idle.
const recheck = 20 * time.Millisecond

// Listener admits connections. Serve them with its Serve.
type Listener struct {
	net.Listener
	options Options
	began   time.Time
	ctx     context.Context // It ends when the listener is closed.
	cancel  context.CancelFunc
	// full is set while a newcomer waits to be accepted, and crowded if most connections are trusted too.
	full, crowded atomic.Bool

	pools [resources]struct {
		size, free int // mu guards free.
		// Whoever is first in line holds its place; trusted connections have a line of their own.
		line, trustedLine chan struct{}
		freed             chan struct{}
	}
	mu    sync.Mutex
	conns []*Conn
}

// NewListener puts limits on a listener.
func NewListener(inner net.Listener, options Options) *Listener {
	l := &Listener{Listener: inner, options: options, began: time.Now()}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	for r, size := range [resources]int{slots: options.Connections, memory: options.Memory} {
		p := &l.pools[r]
		p.size, p.free = size, size
		p.line, p.trustedLine, p.freed = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	}
	return l
}

type connKey struct{}

// From returns the connection of a request.
func From(request *http.Request) *Conn { return request.Context().Value(connKey{}).(*Conn) }

// Serve is server.Serve on the listener. It takes over ConnContext and ConnState.
// A request's context ends when its connection is displaced.
func (l *Listener) Serve(server *http.Server) error {
	type admitted interface{ admitted() *Conn }
	server.ConnContext = func(_ context.Context, conn net.Conn) context.Context {
		c := conn.(admitted).admitted()
		return context.WithValue(c.ctx, connKey{}, c)
	}
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateIdle {
			conn.(admitted).admitted().idle()
		}
	}
	return server.Serve(l)
}

// Accept waits for a connection, and then for room for it. Meanwhile, later ones
// wait in the system's backlog, where they cost the process nothing.
func (l *Listener) Accept() (net.Conn, error) {
	raw, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := newConn(l, raw)
	if l.acquire(l.ctx, c, slots, 1) != nil {
		_ = raw.Close() // It has not been used.
		c.cancel(net.ErrClosed)
		return nil, net.ErrClosed
	}
	l.full.Store(false)
	l.crowded.Store(false)
	if l.options.TLS != nil {
		return newTLSConn(c), nil
	}
	c.allow(headerGrace)
	return c, nil
}

// Close stops accepting. Open connections stay open.
func (l *Listener) Close() error {
	l.cancel()
	return l.Listener.Close()
}

// Open returns the number of connections.
func (l *Listener) Open() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.conns)
}

// Limit returns the most connections that can be open.
func (l *Listener) Limit() int { return l.options.Connections }

// now is the clock of the grace periods.
func (l *Listener) now() int64 { return int64(time.Since(l.began)) }
