package kafka

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/protocol"
)

const (
	// maxIdle is well below the limits of brokers and of NAT gateways.
	maxIdle = 30 * time.Second
	// maxSession keeps a session that is all but endless from overflowing a Duration.
	maxSession = 24 * time.Hour
)

// Pool holds the producer's connections. It works on the caller's goroutine, so
// a request's bytes are free when the call returns. It is safe for concurrent use.
type Pool struct {
	mu         sync.Mutex
	connection *Connection
	idle       map[string][]*conn // nil once closed
}

// Pool returns a pool, which connects on first use.
func (c Connection) Pool() *Pool {
	return &Pool{connection: &c, idle: map[string][]*conn{}}
}

// Reconnect makes later connections with new credentials. Those that are in use
// finish their request, and are then closed.
func (p *Pool) Reconnect(c Connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.connection = &c
	for address := range p.idle {
		p.drop(address)
	}
}

// Close releases the connections.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address := range p.idle {
		p.drop(address)
	}
	p.idle = nil
}

// Tidy closes the connections that have been idle for too long to be used again.
func (p *Pool) Tidy() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, idle := range p.idle {
		for len(idle) > 0 && !idle[0].usable(time.Now()) { // The longest idle come first.
			idle[0].discard()
			idle = idle[1:]
		}
		p.idle[address] = idle
	}
}

// RoundTrip sends one request on a connection that nothing else is using. ctx
// must have a deadline.
func (p *Pool) RoundTrip(ctx context.Context, address string, request protocol.Message) (protocol.Message, error) {
	conn, err := p.take(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("kafka %s: %w", address, err)
	}
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	reply, err := conn.RoundTrip(request)
	if !keep() || err != nil || !p.put(address, conn) {
		conn.discard()
	}
	if err != nil {
		// After a restart all of a broker's connections are dead, and each would cost an attempt.
		p.mu.Lock()
		defer p.mu.Unlock()
		p.drop(address)
		return nil, fmt.Errorf("kafka %s: %w", address, cmp.Or(ctx.Err(), err))
	}
	return reply, nil
}

func (p *Pool) take(ctx context.Context, address string) (*conn, error) {
	p.mu.Lock()
	for idle := p.idle[address]; len(idle) > 0; idle = p.idle[address] {
		last := idle[len(idle)-1]
		if p.idle[address] = idle[:len(idle)-1]; last.usable(time.Now()) {
			p.mu.Unlock()
			return last, nil
		}
		last.discard()
	}
	connection := p.connection
	p.mu.Unlock()
	return connection.dial(ctx, address)
}

func (p *Pool) put(address string, c *conn) (kept bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if kept = p.idle != nil && c.via == p.connection; kept {
		c.idleSince = time.Now()
		p.idle[address] = append(p.idle[address], c)
	}
	return kept
}

// drop closes a broker's idle connections. The caller holds mu.
func (p *Pool) drop(address string) {
	for _, c := range p.idle[address] {
		c.discard()
	}
	delete(p.idle, address)
}
