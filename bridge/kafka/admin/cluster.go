// Package admin administers Kafka: it provisions topics, and reads and resets
// the offsets of consumer groups.
package admin

import (
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/kafka"
)

// retryFor is short, so that a caller hears the cause of a failure before its
// own deadline, and long enough to get past a broker that says nothing.
const retryFor = 5 * time.Second

// Cluster is a Kafka cluster, seen by an administrator. It is safe for concurrent use.
type Cluster struct {
	client *kgo.Client
	admin  *kadm.Client

	old      *kafkago.Client
	closeOld func()
	pool     *kafka.Pool
}

// Open returns a cluster, which connects on first use.
func Open(conn kafka.Connection, clientID string) (*Cluster, error) {
	// kadm answers from a cache of metadata. This is the least age that it allows.
	client, err := conn.NewClient(clientID, kgo.RetryTimeout(retryFor), kgo.MetadataMinAge(10*time.Millisecond))
	if err != nil {
		return nil, err
	}
	old, closeOld := conn.Client()
	return &Cluster{client, kadm.NewClient(client), old, closeOld, conn.Pool()}, nil
}

// Close releases the connections.
func (c *Cluster) Close() {
	c.client.Close()
	c.closeOld()
	c.pool.Close()
}
