package faults

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// cluster is three Apache Kafka brokers.
type cluster struct {
	direct  kafka.Connection
	admin   *kadm.Client
	brokers []*servers.Process // by id
	// replication carries what the brokers say to each other.
	replication *servers.Relay
}

// startKafka gives the controller a process of its own, so that two brokers can
// fail without taking the quorum along.
func startKafka(t *testing.T, timeouts string) *cluster {
	const clusterID = "ZmF1bHQtc3VpdGUtMDAwMQ"
	controller, internal := servers.FreeAddress(), []string{servers.FreeAddress(), servers.FreeAddress(), servers.FreeAddress()}
	shared := timeouts + "\ncontroller.quorum.voters=9@" + controller + `
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,REPLICATION:PLAINTEXT,CONTROLLER:PLAINTEXT
broker.heartbeat.interval.ms=400
replica.fetch.backoff.ms=200
auto.leader.rebalance.enable=false
log.segment.bytes=33554432
offsets.topic.replication.factor=3
transaction.state.log.replication.factor=3
transaction.state.log.num.partitions=1
`
	relay, err := servers.NewKafkaRelay(internal, 0)
	require.NoError(t, err)
	t.Cleanup(relay.Close)
	c := &cluster{replication: relay}
	servers.StartBroker(t, clusterID, shared+"node.id=9\nprocess.roles=controller\nlisteners=CONTROLLER://"+controller)
	for id := range internal {
		address := servers.FreeAddress()
		broker := servers.StartBroker(t, clusterID, shared+fmt.Sprintf(`node.id=%d
process.roles=broker
inter.broker.listener.name=REPLICATION
listeners=PLAINTEXT://%s,REPLICATION://%s
advertised.listeners=PLAINTEXT://%[2]s,REPLICATION://%[4]s`, id, address, internal[id], relay.Addresses[id]))
		c.direct.Brokers, c.brokers = append(c.direct.Brokers, address), append(c.brokers, broker)
	}
	client, err := c.direct.NewClient("suite", kgo.MetadataMinAge(10*time.Millisecond))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	c.admin = kadm.NewClient(client)
	for id, broker := range c.brokers {
		require.NoError(t, broker.Await(servers.Listening(c.direct.Brokers[id])))
	}
	require.NoError(t, c.brokers[0].Await(func() error {
		metadata, err := c.admin.BrokerMetadata(t.Context())
		if err == nil && len(metadata.Brokers) < len(c.brokers) {
			err = errors.New("not every broker has joined")
		}
		return err
	}))
	return c
}
