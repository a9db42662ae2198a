package admission

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
)

// tlsConn is a Conn with TLS beneath it, where it still sees the headers.
type tlsConn struct {
	*Conn
	session *tls.Conn
	meter   handshakeMeter
}

func newTLSConn(c *Conn) *tlsConn {
	t := &tlsConn{Conn: c, meter: handshakeMeter{Conn: c.raw, of: c}}
	t.session = tls.Server(&t.meter, c.listener.options.TLS)
	c.Conn = t.session
	c.allow(bodyGrace)
	return t
}

// ConnectionState makes the handshake. The server calls it once, before it reads,
// to fill in Request.TLS.
func (t *tlsConn) ConnectionState() tls.ConnectionState {
	options := &t.listener.options
	ctx, cancel := context.WithTimeout(t.ctx, options.HandshakeTimeout)
	defer cancel()
	err := t.session.HandshakeContext(ctx)
	t.meter.of, t.handshake = nil, t.header.Load()
	if err == nil {
		t.allow(bodyGrace)
		return t.session.ConnectionState()
	}
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		_, _ = io.WriteString(plain.Conn, "HTTP/1.0 400 Bad Request\r\n\r\nThis port expects HTTPS.\n")
	}
	// A load balancer's check connects, and closes without a word.
	if options.HandshakeFailed != nil && t.Err() == nil && t.handshake > 0 {
		options.HandshakeFailed(t.RemoteAddr(), err)
	}
	return tls.ConnectionState{}
}

// handshakeMeter counts a handshake as headers: a client may put 256 KiB of certificates in it.
type handshakeMeter struct {
	net.Conn
	of *Conn // nil after the handshake
}

func (m *handshakeMeter) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	if m.of != nil && err == nil {
		m.of.header.Add(int64(n * byteCost))
		err = m.of.payForHeaders()
	}
	return n, err
}
