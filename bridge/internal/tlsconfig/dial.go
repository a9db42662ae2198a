package tlsconfig

import (
	"context"
	"crypto/tls"
	"net"
)

// Dial connects within ctx, over TLS unless config is nil. If ctx ends during
// the handshake, the error is its own, and no *net.OpError.
func Dial(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	if config == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
}
