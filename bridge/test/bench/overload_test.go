package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestDeliveriesPassBesideMoreIdleClientsThanThereAreDescriptors(t *testing.T) {
	servers.KafkaClassPath(t)
	b, err := New(Options{Brokers: servers.Get(t).Brokers, Hookbus: servers.Hookbus(t), WarmUp: 300 * time.Millisecond, Duration: 500 * time.Millisecond})
	require.NoError(t, err)
	defer b.Close()
	result, err := b.MeasureOverload(t.Context(), "idle")
	require.NoError(t, err)
	require.GreaterOrEqual(t, result.Connections, int64(1100))
	require.Positive(t, result.Small.OK)
	require.Equal(t, result.Probes.Sent, result.Probes.OK)
}
