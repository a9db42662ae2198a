package kafka

import (
	"context"
	"crypto/tls"
	"net"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
)

// dial opens an authenticated connection to one broker.
func (c Connection) dial(ctx context.Context, address string) (*protocol.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	dial := new(net.Dialer).DialContext
	if c.TLS != nil {
		dial = (&tls.Dialer{Config: c.TLS}).DialContext
	}
	socket, err := dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { _ = socket.Close() })
	conn, err := c.handshake(ctx, socket, address)
	if err == nil && !keep() {
		err = ctx.Err()
	}
	return conn, err
}

func (c Connection) handshake(ctx context.Context, socket net.Conn, address string) (*protocol.Conn, error) {
	// kafka-go does not export its SASL exchange, so a Dialer runs it on our socket.
	authenticator := kafkago.Dialer{
		ClientID:      BridgeID,
		SASLMechanism: c.SASL,
		DialFunc:      func(context.Context, string, string) (net.Conn, error) { return socket, nil },
	}
	if _, err := authenticator.DialContext(ctx, "tcp", address); err != nil {
		return nil, err
	}
	conn := protocol.NewConn(socket, BridgeID)
	reply, err := conn.RoundTrip(new(apiversions.Request))
	if err != nil {
		return nil, err
	}
	versions := map[protocol.ApiKey]int16{}
	for _, api := range reply.(*apiversions.Response).ApiKeys {
		key := protocol.ApiKey(api.ApiKey)
		versions[key] = key.SelectVersion(api.MinVersion, api.MaxVersion)
	}
	conn.SetVersions(versions)
	return conn, nil
}
