// Package kafka is the one place that knows how to connect to Kafka and which
// partition a key belongs to.
package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/sasl"

	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

// DialTimeout is how long a broker has to accept a connection, and then to begin its first reply.
const DialTimeout = 3 * time.Second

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
		_, port, _ := net.SplitHostPort(broker)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.Contains(broker, "/") {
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
