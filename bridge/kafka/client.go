package kafka

import (
	"context"
	"fmt"
	"net"
	"time"

	kafkasasl "github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
)

// The client ids, by which a broker's logs and quotas tell hookbus's parts apart.
const (
	BridgeID   = "hookbus"
	CommandID  = "hookbus-command"
	ConsoleID  = "hookbus-console"
	ConsumerID = "hookbus-consumer"
	SyncID     = "hookbus-sync"
)

// NewClient returns a franz-go client, for reading, consumer groups and
// administration. It connects on first use.
func (c Connection) NewClient(clientID string, options ...kgo.Opt) (*kgo.Client, error) {
	all := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...), kgo.ClientID(clientID),
		kgo.Dialer(func(ctx context.Context, _, address string) (net.Conn, error) { return c.openSocket(ctx, address) }),
		// A broker that is restarting also hangs up on new connections. A refusal has an error code.
		kgo.AlwaysRetryEOF(),
		kgo.DisableClientMetrics(),
	}
	if c.SASL != nil {
		all = append(all, kgo.SASL(sharedMechanism{c.SASL}))
	}
	return kgo.NewClient(append(all, options...)...)
}

// OnConnect reports how each attempt to connect and authenticate ended. The
// client retries by itself, so this is the only early word of an outage.
func OnConnect(report func(error)) kgo.Opt { return kgo.WithHooks(connectHook(report)) }

type connectHook func(error)

func (report connectHook) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		err = fmt.Errorf("kafka %s: %w", Address(broker.Host, broker.Port), err)
	}
	report(err)
}

// sharedMechanism lets franz-go authenticate with a mechanism written for kafka-go.
type sharedMechanism struct{ kafkasasl.Mechanism }

func (m sharedMechanism) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	ctx = withBroker(ctx, address)
	state, first, err := m.Start(ctx)
	return sharedSession(func(challenge []byte) (bool, []byte, error) { return state.Next(ctx, challenge) }), first, err
}

type sharedSession func(challenge []byte) (done bool, response []byte, err error)

func (next sharedSession) Challenge(challenge []byte) (bool, []byte, error) { return next(challenge) }
