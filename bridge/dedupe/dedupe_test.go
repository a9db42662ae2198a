package dedupe_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/dedupe"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/redis"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestMain(m *testing.M) { servers.Main(m) }

type failures struct {
	bridge.Observer
	count atomic.Int64
}

func (f *failures) Exchanged(_ bridge.Server, items int, err error) {
	if err != nil && items > 0 {
		f.count.Add(1)
	}
}

type fixture struct {
	*dedupe.Store
	relay    *servers.Relay
	failures *failures
	key      bridge.Key
	name     string
}

func start(t *testing.T, lease time.Duration) fixture {
	relay, err := servers.NewRedisRelay([]string{strings.TrimPrefix(servers.Get(t).RedisURL, "redis://")}, 0)
	require.NoError(t, err)
	f := fixture{relay: relay, failures: new(failures), key: bridge.Key{ID: servers.Unique()}}
	f.name = dedupe.KeyName("", f.key)
	connection, err := redis.Options{URL: secret.Value("redis://" + relay.Addresses[0]), Timeout: 2 * time.Second}.Open()
	require.NoError(t, err)
	f.Store = dedupe.New(connection, dedupe.Options{Window: time.Hour, Lease: lease}, f.failures)
	var running sync.WaitGroup
	running.Go(func() { f.Run(t.Context()) })
	t.Cleanup(func() {
		running.Wait()
		f.Flush()
		require.NoError(t, connection.Close())
		relay.Close()
	})
	return f
}

func (f fixture) claim(t *testing.T) bridge.Claim {
	claim, err := f.Claim(t.Context(), f.key)
	require.NoError(t, err)
	return claim
}

// Keys already in Redis have this name, which was computed in Python.
func TestKeyNamesNeverChange(t *testing.T) {
	require.Equal(t, "hb:G2rvVOrfRi88Y74wIvW3Yg", dedupe.KeyName("ns", bridge.Key{Cluster: "cluster", ID: "id", Routes: []bridge.Route{{Topic: "a"}, {Topic: "b"}}}))
}

func TestOnlyAConfirmedKeyEarnsDuplicate(t *testing.T) {
	f, redis := start(t, time.Minute), servers.Get(t).Redis(t)
	claim := f.claim(t)
	require.InDelta(t, time.Minute, redis.PTTL(t.Context(), f.name).Val(), float64(10*time.Second))

	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := f.Claim(brief, f.key)
	require.ErrorIs(t, err, bridge.ErrContested)

	claim.Confirm()
	require.Eventually(t, func() bool { return redis.Get(t.Context(), f.name).Val() == "1" }, 30*time.Second, time.Millisecond)
	require.InDelta(t, time.Hour, redis.PTTL(t.Context(), f.name).Val(), float64(10*time.Second))
	_, err = f.Claim(t.Context(), f.key)
	require.ErrorIs(t, err, bridge.ErrDuplicate)
}

func TestAWaitingDeliveryTakesOverAReleasedClaim(t *testing.T) {
	f := start(t, time.Hour)
	time.AfterFunc(20*time.Millisecond, f.claim(t).Release)
	f.claim(t)
}

func TestALateReleaseLeavesAnothersKey(t *testing.T) {
	for name, confirm := range map[string]bool{"claimed": false, "confirmed": true} {
		t.Run(name, func(t *testing.T) {
			f, redis := start(t, time.Hour), servers.Get(t).Redis(t)
			late := f.claim(t)
			require.NoError(t, redis.Del(t.Context(), f.name).Err()) // As the end of its lease does.
			if other := f.claim(t); confirm {
				other.Confirm()
				_, err := f.Claim(t.Context(), f.key)
				require.ErrorIs(t, err, bridge.ErrDuplicate)
			}
			before, err := redis.Get(t.Context(), f.name).Result()
			require.NoError(t, err)

			late.Release()
			f.Flush()
			require.Equal(t, before, redis.Get(t.Context(), f.name).Val())
			require.Zero(t, f.failures.count.Load())
		})
	}
}

func TestFlushWaitsForEveryConfirm(t *testing.T) {
	f, redis := start(t, time.Hour), servers.Get(t).Redis(t)
	var names []string
	var claims []bridge.Claim
	for range 200 {
		f.key.ID = servers.Unique()
		names, claims = append(names, dedupe.KeyName("", f.key)), append(claims, f.claim(t))
	}
	resume := f.relay.Stall()
	defer resume()
	for _, claim := range claims {
		claim.Confirm() // It returns although Redis does not answer.
	}
	time.AfterFunc(20*time.Millisecond, resume)
	f.Flush()
	require.Equal(t, slices.Repeat([]any{"1"}, len(names)), redis.MGet(t.Context(), names...).Val())
}

func TestAClaimWhoseReplyIsLostIsStillOurs(t *testing.T) {
	f := start(t, time.Hour)
	var lost atomic.Bool
	f.relay.LoseReplies(func(request []byte) bool { return bytes.Contains(request, []byte(f.name)) && !lost.Swap(true) })
	f.claim(t)
	require.True(t, lost.Load())
}

func TestARedisKnownToBeDownIsNotAskedAgainUntilItRecovers(t *testing.T) {
	f := start(t, time.Minute)
	resume := f.relay.Stall()
	defer resume()
	for range 10 {
		_, err := f.Claim(t.Context(), bridge.Key{ID: servers.Unique()})
		require.Error(t, err)
		require.NotErrorIs(t, err, bridge.ErrContested)
	}
	require.EqualValues(t, 1, f.failures.count.Load())

	resume()
	require.Eventually(t, func() bool {
		_, err := f.Claim(t.Context(), f.key)
		return err == nil
	}, 30*time.Second, 10*time.Millisecond)
}
