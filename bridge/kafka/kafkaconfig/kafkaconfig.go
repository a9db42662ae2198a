// Package kafkaconfig turns the configuration's kafka keys into a connection.
package kafkaconfig

import (
	"errors"
	"net"
	"strconv"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/kafka"
)

// Options is a Connection as the configuration spells it.
type Options struct {
	Brokers []string         `mapstructure:"brokers"`
	TLS     tlsconfig.Client `mapstructure:"tls"`
	SASL    SASL             `mapstructure:"sasl"`
}

// Connection validates the options. The error joins all the mistakes, each with its key.
func (o Options) Connection() (kafka.Connection, error) {
	var mistakes []error
	if len(o.Brokers) == 0 {
		mistakes = append(mistakes, mistake.New("brokers", "list at least one host:port"))
	}
	for i, broker := range o.Brokers {
		_, port, _ := net.SplitHostPort(broker)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.Contains(broker, "/") {
			mistakes = append(mistakes, mistake.New(mistake.Index("brokers", i), "write %q as host:port, with no scheme", broker))
		}
	}
	tlsConfig, err := o.TLS.Config()
	if err != nil {
		mistakes = append(mistakes, mistake.At("tls", err))
	} else if o.SASL.name() == awsMSKIAM && tlsConfig == nil {
		mistakes = append(mistakes, mistake.New("tls.enabled", "aws-msk-iam works only over TLS; set this to true"))
	}
	mechanism, err := o.SASL.Build()
	if err != nil {
		mistakes = append(mistakes, mistake.At("sasl", err))
	}
	if mistakes != nil {
		return kafka.Connection{}, errors.Join(mistakes...)
	}
	return kafka.Connection{Brokers: o.Brokers, TLS: tlsConfig, SASL: mechanism}, nil
}
