package consumer_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

const reauthenticateEvery = 6 * time.Second

// pair is two Apache Kafka brokers. The first is the controller, and has a SASL listener.
type pair struct {
	kafka.Connection
	sasl [2]string
	// replication carries what broker 1 fetches from broker 2.
	replication *servers.Relay
}

func startPair(t *testing.T) *pair {
	servers.KafkaClassPath(t)
	p := &pair{Connection: kafka.Connection{Brokers: []string{servers.FreeAddress(), servers.FreeAddress()}}, sasl: [2]string{servers.FreeAddress(), servers.FreeAddress()}}
	controller, internal := servers.FreeAddress(), []string{servers.FreeAddress(), servers.FreeAddress()}
	var err error
	p.replication, err = servers.NewKafkaRelay(internal[1:], 0)
	require.NoError(t, err)
	t.Cleanup(p.replication.Close)

	var brokers []*servers.Process
	for i, advertised := range []string{internal[0], p.replication.Addresses[0]} {
		brokers = append(brokers, servers.StartBroker(t, "c29uc3VtZXItcGFpci0wMQ", fmt.Sprintf(`node.id=%[1]d
process.roles=%[2]s
controller.quorum.voters=1@%[3]s
listeners=PLAINTEXT://%[4]s,SASL://%[5]s,INTERNAL://%[6]s%[7]s
advertised.listeners=PLAINTEXT://%[4]s,SASL://%[5]s,INTERNAL://%[8]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT,SASL:SASL_PLAINTEXT
inter.broker.listener.name=INTERNAL
replica.lag.time.max.ms=3000
sasl.enabled.mechanisms=PLAIN
listener.name.sasl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_reader="secret";
connections.max.reauth.ms=%[9]d`,
			i+1, []string{"broker,controller", "broker"}[i], controller, p.Brokers[i], p.sasl[i], internal[i],
			[]string{",CONTROLLER://" + controller, ""}[i], advertised, reauthenticateEvery.Milliseconds())))
	}
	for i, broker := range brokers {
		require.NoError(t, broker.Await(servers.Listening(p.Brokers[i])))
	}
	admin := kadm.NewClient(groupOn(t, p.Connection, "").client())
	require.NoError(t, brokers[1].Await(func() error {
		if known, err := admin.ListBrokers(t.Context()); len(known) < 2 {
			return errors.Join(errors.New("the brokers have yet to meet"), err)
		}
		return nil
	}))
	return p
}

// group returns one that logs in over SASL, at the addresses given first and then at the brokers'.
func (p *pair) group(t *testing.T, first ...string) *group {
	name := servers.Unique()
	servers.CreateTopic(t, p.Connection, name, 1)
	g := groupOn(t, p.Connection, name)
	g.Brokers, g.SASL = slices.Concat(first, p.sasl[:]), plain.Mechanism{Username: "reader", Password: "secret"}
	g.SessionTimeout, g.Monitor = 30*time.Second, new(consumer.Monitor)
	return g
}

// silentBroker accepts connections and says nothing.
func silentBroker(t *testing.T) (address string, accepted *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	accepted = new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			defer conn.Close()
			accepted.Add(1)
		}
	}()
	return listener.Addr().String(), accepted
}

func TestASilentBrokerDoesNotDelayStopping(t *testing.T) {
	t.Parallel()
	address, accepted := silentBroker(t)
	g := groupOn(t, kafka.Connection{Brokers: []string{address}}, "a")
	g.SASL, g.Monitor = plain.Mechanism{Username: "reader", Password: "secret"}, new(consumer.Monitor)
	stop := g.start(nil)
	g.awaitLog("connecting to Kafka")
	require.Positive(t, accepted.Load())
	require.False(t, g.Monitor.Status().Ready)
	require.ErrorContains(t, g.Monitor.Status().LastError, address)
	require.NoError(t, stop())
}

func TestOnRealBrokers(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	var subtests sync.WaitGroup // They mostly wait, so -parallel should not limit them.
	defer subtests.Wait()
	for name, test := range map[string]func(*testing.T, *pair){
		"a silent broker listed first is passed over":  testSilentBroker,
		"a connection dropped during SASL is retried":  testDroppedLogin,
		"a wrong password ends Run":                    testWrongPassword,
		"sessions that expire go unnoticed":            testReauthentication,
		"it follows the leader and not a cut follower": testMovedLeader,
	} {
		subtests.Go(func() { t.Run(name, func(t *testing.T) { test(t, p) }) })
	}
}

func testSilentBroker(t *testing.T, p *pair) {
	address, _ := silentBroker(t)
	g := p.group(t, address, address, address) // The client picks among them at random.
	g.publish("a1")
	g.start(nil)
	require.Equal(t, []string{"a1"}, g.take(1))
	g.catchUp()
}

func testDroppedLogin(t *testing.T, p *pair) {
	relay, err := servers.NewKafkaRelay(p.sasl[:], 0)
	require.NoError(t, err)
	defer relay.Close()
	var logins atomic.Int32
	relay.LoseReplies(func(request []byte) bool {
		return kmsg.Key(binary.BigEndian.Uint16(request[4:])) == kmsg.SASLAuthenticate && slices.Contains([]int32{1, 2, 3, 6, 8}, logins.Add(1))
	})
	g := p.group(t)
	g.Brokers = relay.Addresses
	g.publish("a1")
	stop := g.start(nil)
	require.Equal(t, []string{"a1"}, g.take(1))
	g.catchUp()
	require.Greater(t, logins.Load(), int32(6))
	require.NoError(t, stop())
}

func testWrongPassword(t *testing.T, p *pair) {
	g := p.group(t)
	g.SASL = plain.Mechanism{Username: "reader", Password: "wrong"}
	require.ErrorIs(t, consumer.Run(t.Context(), g.Config, func(context.Context, consumer.Event) error { return nil }), kerr.SaslAuthenticationFailed)
}

func testReauthentication(t *testing.T, p *pair) {
	g := p.group(t)
	var assignments sync.Map // The handler's context lasts as long as one does.
	g.start(func(ctx context.Context, _ consumer.Event) error {
		assignments.Store(ctx, true)
		return nil
	})
	g.publish("a1")
	g.take(1)
	logged := g.log.String()
	for second, began := 2, time.Now(); time.Since(began) < 2*reauthenticateEvery+time.Second; second++ {
		time.Sleep(time.Second)
		g.publish(fmt.Sprint("a", second))
		require.Equal(t, []string{fmt.Sprint("a", second)}, g.take(1))
		require.True(t, g.Monitor.Status().Ready)
	}
	count := 0
	assignments.Range(func(any, any) bool { count++; return true })
	require.Equal(t, 1, count)
	require.Equal(t, logged, g.log.String())
}

func testMovedLeader(t *testing.T, p *pair) {
	g := p.group(t)
	topic, admin := g.Topics[0], kadm.NewClient(g.client())
	partition := func() kadm.PartitionDetail {
		request := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}
		response, err := request.RequestWith(t.Context(), g.client())
		require.NoError(t, err)
		return kadm.PartitionDetail{Leader: response.Topics[0].Partitions[0].Leader, ISR: response.Topics[0].Partitions[0].ISR}
	}
	lead := func(replicas ...int32) {
		assigned, err := admin.AlterPartitionAssignments(t.Context(), kadm.AlterPartitionAssignmentsReq{topic: {0: replicas}})
		require.NoError(t, errors.Join(err, assigned.Error()))
		require.Eventually(t, func() bool {
			_, _ = admin.ElectLeaders(t.Context(), kadm.ElectPreferredReplica, kadm.TopicsSet{topic: {0: {}}}) // It may be too soon, or not needed.
			now := partition()
			return now.Leader == replicas[0] && len(now.ISR) == 2
		}, patience, 300*time.Millisecond)
	}
	lead(1, 2)
	g.start(nil)
	g.publish("a1")
	g.take(1)

	lead(2, 1)
	defer p.replication.Stall()()
	g.publish("a2") // A follower stays in sync, however long it is silent, until it lacks a record.
	require.Eventually(t, func() bool { return len(partition().ISR) == 1 }, patience, 300*time.Millisecond)
	require.Equal(t, []string{"a2"}, g.take(1))
}
