package servers

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { Main(m) }

// A relay that changed the digits of a remembered time would make a current event look stale.
func TestARedisRelayLeavesStoredValuesAlone(t *testing.T) {
	address := strings.TrimPrefix(Get(t).RedisURL, "redis://")
	relay, err := NewRedisRelay([]string{address}, 0)
	require.NoError(t, err)
	defer relay.Close()
	client := redis.NewClient(&redis.Options{Addr: relay.Addresses[0]})
	defer client.Close()

	_, port, _ := strings.Cut(address, ":")
	key, note := Unique(), "2026-03-01T12:00:01.0"+port+"Z@7"
	require.NoError(t, client.Set(t.Context(), key, note, time.Minute).Err())
	require.Equal(t, note, client.Get(t.Context(), key).Val())
	require.Equal(t, relay.Addresses[0], client.Echo(t.Context(), address).Val())
}
