package kafka

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"
)

// conn is an authenticated connection to one broker.
type conn struct {
	*protocol.Conn
	// via is the settings that it was made with.
	via *Connection
	// expires is shortly before the broker ends its SASL session, or zero for never.
	expires   time.Time
	idleSince time.Time
}

// discard does not wait, as closing TLS writes, and so may block.
func (c *conn) discard() { go func() { _ = c.Close() }() }

func (c *conn) usable(now time.Time) bool {
	return now.Sub(c.idleSince) < maxIdle && (c.expires.IsZero() || now.Before(c.expires))
}

func (c *Connection) dial(ctx context.Context, address string) (*conn, error) {
	socket, err := c.openSocket(ctx, address)
	if err != nil {
		return nil, err
	}
	opened := &conn{Conn: protocol.NewConn(socket, BridgeID), via: c}
	keep := context.AfterFunc(ctx, opened.discard)
	if err = opened.negotiate(); err == nil && c.SASL != nil {
		err = opened.authenticate(withBroker(ctx, address))
	}
	if !keep() {
		return nil, fmt.Errorf("the broker did not finish the handshake: %w", ctx.Err())
	}
	if err != nil {
		opened.discard()
		return nil, err
	}
	return opened, nil
}

func (c *conn) negotiate() error {
	reply, err := c.RoundTrip(new(apiversions.Request))
	if err != nil {
		return err
	}
	versions := map[protocol.ApiKey]int16{}
	for _, api := range reply.(*apiversions.Response).ApiKeys {
		key := protocol.ApiKey(api.ApiKey)
		versions[key] = key.SelectVersion(api.MinVersion, api.MaxVersion)
	}
	c.SetVersions(versions)
	return nil
}

// authenticate runs the SASL exchange. kafka-go's own takes a dropped connection
// for a refusal, and does not tell how long the session lasts.
func (c *conn) authenticate(ctx context.Context) error {
	reply, err := c.RoundTrip(&saslhandshake.Request{Mechanism: c.via.SASL.Name()})
	if err != nil {
		return err
	}
	if offer := reply.(*saslhandshake.Response); offer.ErrorCode != 0 {
		return fmt.Errorf("%w; the broker offers [%s]", ErrorOf(offer.ErrorCode), strings.Join(offer.Mechanisms, " "))
	}
	session, response, err := c.via.SASL.Start(ctx)
	for done := false; err == nil && !done; {
		asked := time.Now()
		if reply, err = c.RoundTrip(&saslauthenticate.Request{AuthBytes: response}); err != nil {
			return err
		}
		step := reply.(*saslauthenticate.Response)
		if step.ErrorCode != 0 {
			return fmt.Errorf("%w: %s", ErrorOf(step.ErrorCode), step.ErrorMessage)
		}
		if lifetime := time.Duration(min(step.SessionLifetimeMs, maxSession.Milliseconds())) * time.Millisecond; lifetime > 0 {
			c.expires = asked.Add(lifetime * 3 / 4)
		}
		done, response, err = session.Next(ctx, step.AuthBytes)
	}
	return err
}
