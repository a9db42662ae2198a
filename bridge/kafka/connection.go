// Package kafka is the one place that knows how to connect to Kafka and which
// partition a key belongs to.
package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"

	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

const (
	dialTimeout = 3 * time.Second
	// requestTimeout bounds a request whose context has no deadline.
	requestTimeout = 15 * time.Second
)

// Options is a Connection as the configuration spells it.
type Options struct {
	Brokers []string         `mapstructure:"brokers"`
	TLS     tlsconfig.Client `mapstructure:"tls"`
	SASL    SASL             `mapstructure:"sasl"`
}

// Connection is all that is needed to reach a cluster.
type Connection struct {
	Brokers []string
	TLS     *tls.Config    // nil for plain text
	SASL    sasl.Mechanism // nil for none
}

// Connection validates the options. The error joins all the mistakes, each beginning with its key.
func (o Options) Connection() (Connection, error) {
	var mistakes []error
	if len(o.Brokers) == 0 {
		mistakes = append(mistakes, errors.New("brokers: list at least one host:port"))
	}
	for i, broker := range o.Brokers {
		if _, port, err := net.SplitHostPort(broker); err != nil || port == "" || strings.Contains(broker, "/") {
			mistakes = append(mistakes, fmt.Errorf("brokers[%d]: write %q as host:port, with no scheme", i, broker))
		}
	}
	tlsConfig, err := o.TLS.Config()
	if err != nil {
		mistakes = append(mistakes, fmt.Errorf("tls.%w", err))
	} else if o.SASL.name() == awsMSKIAM && tlsConfig == nil {
		mistakes = append(mistakes, errors.New("tls.enabled: aws-msk-iam works only over TLS; set this to true"))
	}
	mechanism, err := o.SASL.Build()
	if err != nil {
		mistakes = append(mistakes, fmt.Errorf("sasl.%w", err))
	}
	if mistakes != nil {
		return Connection{}, errors.Join(mistakes...)
	}
	return Connection{Brokers: o.Brokers, TLS: tlsConfig, SASL: mechanism}, nil
}

// Client returns a client with connections and a metadata cache of its own,
// and the function that releases them.
func (c Connection) Client() (client *kafkago.Client, closeClient func()) {
	transport := &kafkago.Transport{ClientID: BridgeID, DialTimeout: dialTimeout, TLS: c.TLS, SASL: c.SASL}
	client = &kafkago.Client{Addr: kafkago.TCP(c.Brokers...), Transport: transport, Timeout: requestTimeout}
	return client, transport.CloseIdleConnections
}

// Dialer returns the settings for kafka-go's readers and consumer groups.
func (c Connection) Dialer() *kafkago.Dialer {
	return &kafkago.Dialer{ClientID: BridgeID, Timeout: dialTimeout, TLS: c.TLS, SASLMechanism: c.SASL}
}
