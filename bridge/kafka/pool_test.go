package kafka_test

import (
	"net"
	"sync/atomic"
	"testing"

	"github.com/segmentio/kafka-go/protocol/metadata"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookbus/hookbus/bridge/kafka"
)

func startPool(t *testing.T) (*kfake.Cluster, *kafka.Pool, func() error) {
	cluster := startCluster(t)
	pool := kafka.Connection{SASL: user}.Pool()
	t.Cleanup(pool.Close)
	return cluster, pool, func() error {
		_, err := pool.RoundTrip(t.Context(), cluster.ListenAddrs()[0], new(metadata.Request))
		return err
	}
}

func TestAConnectionThatWasBusyDuringAReloadIsNotUsedAgain(t *testing.T) {
	cluster, pool, roundTrip := startPool(t)
	var logins atomic.Int64
	cluster.ControlKey(kmsg.SASLHandshake.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		logins.Add(1)
		return nil, nil, false
	})
	require.NoError(t, roundTrip())
	cluster.ControlKey(kmsg.Metadata.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.DropControl()
		pool.Reconnect(kafka.Connection{SASL: user})
		return nil, nil, false
	})
	require.NoError(t, roundTrip())
	require.EqualValues(t, 1, logins.Load())
	require.NoError(t, roundTrip())
	require.NoError(t, roundTrip())
	require.EqualValues(t, 2, logins.Load())
}

func TestTheProducerTellsADroppedConnectionFromARefusal(t *testing.T) {
	cluster, _, roundTrip := startPool(t)
	cluster.ControlKey(kmsg.SASLAuthenticate.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, net.ErrClosed, true })
	dropped := roundTrip()
	require.Error(t, dropped)
	require.True(t, kafka.Temporary(dropped), dropped)

	cluster.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		reply := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		reply.ErrorCode, reply.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new("Invalid username or password")
		return reply, nil, true
	})
	refused := roundTrip()
	require.ErrorContains(t, refused, "Invalid username or password")
	require.False(t, kafka.Temporary(refused))
	require.NoError(t, roundTrip())
}
