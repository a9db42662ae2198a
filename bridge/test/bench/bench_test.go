package bench

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestMain(m *testing.M) {
	RunIfChild()
	servers.Main(m)
}

func TestBodiesAreJSONOfTheStatedSizes(t *testing.T) {
	for name, size := range map[string]int{"payment": 6500, "paylead": 165, "chargeback": 50_000, "limit": 512 << 10} {
		w, err := findWorkload(name)
		require.NoError(t, err)
		require.True(t, json.Valid(w.bodies()[0].text))
		require.InEpsilon(t, size, len(w.bodies()[0].text), 0.05, name)
	}
}

func TestARunIsAcceptedOnlyIfKafkaHoldsWhatWasAnswered(t *testing.T) {
	servers.KafkaClassPath(t)
	b, err := New(Options{Brokers: servers.Get(t).Brokers, Hookbus: servers.Hookbus(t), Duration: 300 * time.Millisecond})
	require.NoError(t, err)
	defer b.Close()
	results, err := b.Measure(t.Context(), []Run{{"payment", Floor, 2, 0}, {"payment", Plain, 2, 0}, {"redaction", Hookbus, 2, 100}})
	require.NoError(t, err)
	require.Zero(t, results[0].Records)
	require.Positive(t, results[1].Records)
	require.Positive(t, results[2].Records)

	// The plain baseline takes all of Paylead's events for one, and answers 200.
	_, err = b.Measure(t.Context(), []Run{{"paylead", Plain, 2, 0}})
	require.ErrorContains(t, err, "run rejected")
}
