package kafka_test

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookbus/hookbus/bridge/kafka"
)

var user = plain.Mechanism{Username: "bridge", Password: "secret"}

func startCluster(t *testing.T) *kfake.Cluster {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", user.Username, user.Password))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

// silentBroker accepts connections, as the kernel does for a frozen process.
func silentBroker(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func describe(ctx context.Context, t *testing.T, conn kafka.Connection, options ...kgo.Opt) error {
	client, err := conn.NewClient(kafka.CommandID, options...)
	require.NoError(t, err)
	defer client.Close()
	_, err = kadm.NewClient(client).BrokerMetadata(ctx)
	return err
}

func TestABrokerThatSaysNothingIsReportedAndTheNextIsUsed(t *testing.T) {
	t.Parallel()
	silent, reports := silentBroker(t), make(chan error, 1)
	conn := kafka.Connection{Brokers: append([]string{silent}, startCluster(t).ListenAddrs()...), SASL: user}
	onFailure := kafka.OnConnect(func(err error) {
		if err != nil && len(reports) == 0 {
			reports <- err
		}
	})
	for tries := 0; len(reports) == 0; tries++ { // A client begins with a broker chosen at random.
		require.Less(t, tries, 100)
		require.NoError(t, describe(t.Context(), t, conn, onFailure))
	}
	first := <-reports
	require.EqualError(t, first, "kafka "+silent+": the broker accepted the connection, but sent nothing for 3s")
	require.True(t, kafka.Temporary(first))
}

func TestCancellationEndsTheWaitForABrokerThatSaysNothing(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	var gaveUp atomic.Bool
	client, err := kafka.Connection{Brokers: []string{silentBroker(t)}, SASL: user}.NewClient(kafka.CommandID, kafka.OnConnect(func(error) { gaveUp.Store(true) }))
	require.NoError(t, err)
	defer client.Close()
	_, err = kadm.NewClient(client).BrokerMetadata(ctx)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.False(t, gaveUp.Load(), "it returned only when the broker was given up")
}

func TestAConnectionDroppedDuringSASLIsTriedAgain(t *testing.T) {
	cluster := startCluster(t)
	for _, step := range []kmsg.Key{kmsg.ApiVersions, kmsg.SASLHandshake, kmsg.SASLAuthenticate} {
		cluster.ControlKey(step.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, net.ErrClosed, true })
		require.NoError(t, describe(t.Context(), t, kafka.Connection{Brokers: cluster.ListenAddrs(), SASL: user}), step.Name())
	}
}

func TestOnlyARefusalIsFinal(t *testing.T) {
	require.False(t, kafka.Temporary(kerr.SaslAuthenticationFailed))
	require.False(t, kafka.Temporary(kerr.TopicAuthorizationFailed))
	require.True(t, kafka.Temporary(kerr.NotLeaderForPartition))
	require.True(t, kafka.Temporary(kerr.BrokerNotAvailable))
	require.True(t, kafka.Temporary(net.ErrClosed))
}
