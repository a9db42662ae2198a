// Package admin compares Kafka's topics with the declared ones, and corrects them.
package admin

import (
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/kafka"
)

// retryGap is short, so that where all brokers are down, a caller soon hears why.
const retryGap = 100 * time.Millisecond

// Cluster is a Kafka cluster, seen by an administrator. It is safe for concurrent use.
type Cluster struct {
	client *kgo.Client
	admin  *kadm.Client
}

// Open returns a cluster, which connects on first use.
func Open(conn kafka.Connection, clientID string) (*Cluster, error) {
	client, err := conn.NewClient(clientID,
		kgo.RetryBackoffFn(func(int) time.Duration { return retryGap }),
		// There is time to get past every other broker, should they all say nothing.
		kgo.RetryTimeout(time.Duration(len(conn.Brokers))*kafka.DialTimeout))
	if err != nil {
		return nil, err
	}
	return &Cluster{client, kadm.NewClient(client)}, nil
}

// Close releases the connections.
func (c *Cluster) Close() { c.client.Close() }
