package kafka

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/protocol"
)

// maxIdle is well below the limits of brokers and of NAT gateways.
const maxIdle = 30 * time.Second

// Pool sends requests to brokers of the caller's choosing. Unlike a Client it
// caches no metadata, so it sees a new leader at once, and works on the
// caller's goroutine, so a request's bytes are free when the call returns.
// It is safe for concurrent use.
type Pool struct {
	mu         sync.Mutex
	connection Connection
	idle       map[string][]idleConn // nil once closed
	informant  string                // the broker that last gave metadata
	known      []string              // the brokers that it named
}

type idleConn struct {
	*protocol.Conn
	since time.Time
}

// discard does not wait, as closing TLS writes, and so may block.
func (c idleConn) discard() { go func() { _ = c.Close() }() }

// Pool returns a pool, which connects on first use.
func (c Connection) Pool() *Pool {
	return &Pool{connection: c, idle: map[string][]idleConn{}}
}

// Reconnect makes later connections with new credentials.
func (p *Pool) Reconnect(c Connection) {
	p.mu.Lock()
	p.connection = c
	p.mu.Unlock()
	p.closeIdle(0)
}

// Close releases the connections.
func (p *Pool) Close() {
	p.closeIdle(0)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = nil
}

func (p *Pool) closeIdle(olderThan time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, conns := range p.idle {
		p.idle[address] = slices.DeleteFunc(conns, func(conn idleConn) bool {
			if time.Since(conn.since) < olderThan {
				return false
			}
			conn.discard()
			return true
		})
	}
}

// RoundTrip sends one request on a connection that nothing else is using.
func (p *Pool) RoundTrip(ctx context.Context, address string, request protocol.Message) (protocol.Message, error) {
	conn, err := p.take(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("kafka %s: %w", address, err)
	}
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = time.Now().Add(requestTimeout)
	}
	_ = conn.SetDeadline(deadline) // On a closed connection, the write fails too.
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	reply, err := conn.RoundTrip(request)
	if !keep() || err != nil || !p.put(address, conn) {
		_ = conn.Close()
	}
	if err != nil {
		p.forget(address)
		return nil, fmt.Errorf("kafka %s: %w", address, cmp.Or(ctx.Err(), err))
	}
	return reply, nil
}

func (p *Pool) take(ctx context.Context, address string) (*protocol.Conn, error) {
	p.mu.Lock()
	connection, idle := p.connection, p.idle[address]
	if n := len(idle); n > 0 {
		defer p.mu.Unlock()
		p.idle[address] = idle[:n-1]
		return idle[n-1].Conn, nil
	}
	p.mu.Unlock()
	return connection.dial(ctx, address)
}

func (p *Pool) put(address string, conn *protocol.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle != nil {
		p.idle[address] = append(p.idle[address], idleConn{conn, time.Now()})
	}
	return p.idle != nil
}

// forget drops a broker's idle connections when one has failed: after a restart
// they are all dead, and each would cost an attempt.
func (p *Pool) forget(address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.idle[address] {
		conn.discard()
	}
	delete(p.idle, address)
}
