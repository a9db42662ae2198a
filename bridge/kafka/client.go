package kafka

import (
	"context"
	"net"
	"strconv"

	kafkasasl "github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
)

// NewClient returns a franz-go client, for reading, consumer groups and
// administration. It connects on first use.
func (c Connection) NewClient(clientID string, options ...kgo.Opt) (*kgo.Client, error) {
	all := []kgo.Opt{kgo.SeedBrokers(c.Brokers...), kgo.ClientID(clientID), kgo.DialTimeout(dialTimeout)}
	if c.TLS != nil {
		all = append(all, kgo.DialTLSConfig(c.TLS))
	}
	if c.SASL != nil {
		all = append(all, kgo.SASL(sharedMechanism{c.SASL}))
	}
	return kgo.NewClient(append(all, options...)...)
}

// sharedMechanism lets franz-go authenticate with a mechanism written for kafka-go.
type sharedMechanism struct{ kafkasasl.Mechanism }

func (m sharedMechanism) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	host, portText, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(portText)
	ctx = kafkasasl.WithMetadata(ctx, &kafkasasl.Metadata{Host: host, Port: port})
	state, first, err := m.Start(ctx)
	return sharedSession{ctx, state}, first, err
}

type sharedSession struct {
	ctx   context.Context
	state kafkasasl.StateMachine
}

func (s sharedSession) Challenge(challenge []byte) (bool, []byte, error) {
	return s.state.Next(s.ctx, challenge)
}
