// Package kafka is the one place that knows how to connect to Kafka and which
// partition a key belongs to.
package kafka

import (
	"crypto/tls"
	"time"

	"github.com/segmentio/kafka-go/sasl"
)

// DialTimeout is how long a broker has to accept a connection, and then to begin its first reply.
const DialTimeout = 3 * time.Second

// Connection is all that is needed to reach a cluster.
type Connection struct {
	Brokers []string
	TLS     *tls.Config    // nil for plain text
	SASL    sasl.Mechanism // nil for none
}
