package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go/sasl"
)

// errSilent stands for a broker that is frozen, or a proxy with nothing behind it.
var errSilent error = silentError{}

type silentError struct{}

func (silentError) Error() string {
	return "the broker accepted the connection, but sent nothing for " + DialTimeout.String()
}

// Temporary makes franz-go try the next broker.
func (silentError) Temporary() bool { return true }

// openSocket connects to a broker, over TLS if that is configured.
func (c Connection) openSocket(ctx context.Context, address string) (net.Conn, error) {
	limited, cancel := context.WithTimeout(ctx, DialTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(limited, "tcp", address)
	if err != nil {
		return nil, err
	}
	if c.TLS != nil {
		config := c.TLS.Clone()
		if config.ServerName == "" {
			config.ServerName, _, _ = net.SplitHostPort(address)
		}
		secure := tls.Client(conn, config)
		if err := secure.HandshakeContext(limited); err != nil {
			_ = conn.Close()
			if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
				return nil, errSilent
			}
			return nil, err
		}
		conn = secure
	}
	s := &socket{Conn: conn}
	s.timer = time.AfterFunc(DialTimeout, func() {
		s.silent.Store(true)
		_ = conn.Close()
	})
	return s, nil
}

// socket is a connection that closes itself unless the broker answers in time.
type socket struct {
	net.Conn
	timer    *time.Timer
	answered atomic.Bool
	silent   atomic.Bool
}

func (s *socket) Read(into []byte) (int, error) {
	n, err := s.Conn.Read(into)
	if n > 0 && !s.answered.Swap(true) {
		s.timer.Stop()
	}
	if err != nil && s.silent.Load() {
		err = errSilent
	}
	return n, err
}

// Address spells a broker's host and port as one string.
func Address(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// withBroker tells a SASL mechanism which broker it is talking to.
func withBroker(ctx context.Context, address string) context.Context {
	host, portText, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(portText)
	return sasl.WithMetadata(ctx, &sasl.Metadata{Host: host, Port: port})
}
