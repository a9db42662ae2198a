package kafka

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go/sasl"

	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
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
	conn, err := tlsconfig.Dial(limited, address, c.TLS)
	if _, unreached := errors.AsType[*net.OpError](err); !unreached && errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, errSilent
	} else if err != nil {
		return nil, err
	}
	s := &impatient{Conn: conn}
	s.timer = time.AfterFunc(DialTimeout, func() {
		s.silent.Store(true)
		_ = conn.Close()
	})
	return s, nil
}

// impatient is a connection that closes itself unless the broker answers in time.
type impatient struct {
	net.Conn
	timer    *time.Timer
	answered atomic.Bool
	silent   atomic.Bool
}

func (s *impatient) Read(into []byte) (int, error) {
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
