// Package socket makes the TCP connections that deliveries travel on.
package socket

import (
	"context"
	"crypto/tls"
	"net"
)

// Dial connects within ctx, over TLS unless config is nil. If ctx ends during
// the handshake, the error is its own, and no *net.OpError.
func Dial(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	if config == nil {
		return conn, nil
	}
	if config.ServerName == "" {
		config = config.Clone()
		config.ServerName, _, _ = net.SplitHostPort(address)
	}
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secure, nil
}

// CloseWrite ends the sending half of a connection that has halves.
func CloseWrite(conn net.Conn) error {
	if halves, ok := conn.(interface{ CloseWrite() error }); ok {
		return halves.CloseWrite()
	}
	return nil
}
