package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestAnOutageFillsTheBufferAndKafkaGetsAllOfIt(t *testing.T) {
	servers.KafkaClassPath(t)
	b, err := New(Options{Brokers: servers.Get(t).Brokers, Hookbus: servers.Hookbus(t), Duration: 300 * time.Millisecond})
	require.NoError(t, err)
	defer b.Close()
	outage, err := b.MeasureOutage(t.Context(), "payment", "4MiB")
	require.NoError(t, err)
	require.InEpsilon(t, 3<<20, outage.Counted, 0.01)
	t.Logf("%+v", outage)
}
