package buffer

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/servers"
)

// ownRedis starts a server that a test may reconfigure.
func ownRedis(t *testing.T, settings ...string) *redis.Client {
	t.Parallel()
	address := servers.FreeAddress()
	servers.StartRedis(t, address, settings)
	client := redis.NewClient(&redis.Options{Addr: address, ReadTimeout: time.Minute})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func usedMemory(t *testing.T, client *redis.Client) int64 {
	info := client.InfoMap(t.Context(), "memory")
	used, err := strconv.ParseInt(info.Item("Memory", "used_memory"), 10, 64)
	require.NoError(t, err)
	clients, err := strconv.ParseInt(info.Item("Memory", "mem_clients_normal"), 10, 64)
	require.NoError(t, err)
	return used - clients
}

func TestTheSizeIsRedissOwnMemory(t *testing.T) {
	const size = 8 << 20
	// What the default size must hold, for each endpoint of two.
	for endpoint, least := range map[string]int64{"paylead": 400_000, "yuno": 60_000} {
		t.Run(endpoint, func(t *testing.T) {
			client := ownRedis(t)
			w := newWorld(t, client, Options{Max: size})
			w.add(endpoint, "so that the script is loaded")
			before := usedMemory(t, client)
			stored, refusal := w.fill(endpoint, math.MaxInt64)
			require.ErrorIs(t, refusal, ErrFull)
			require.GreaterOrEqual(t, stored*(int64(usual.Max)/size), least)
			// The estimate suits Redis 7. Valkey takes less.
			ratio := float64(usedMemory(t, client)-before) / float64(w.row(endpoint).Bytes)
			t.Logf("%d events, in %.2f of the estimate", stored, ratio)
			require.InDelta(t, 0.9, ratio, 0.2)
			require.NoError(t, client.FlushAll(t.Context()).Err())
		})
	}
}

func TestAFullRedisRefusesToStoreButDrains(t *testing.T) {
	client := ownRedis(t, "maxmemory-policy noeviction")
	w := newWorld(t, client, usual)
	stored, refusal := w.fill("paylead", 500)
	require.NoError(t, refusal)
	require.NoError(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())

	require.ErrorContains(t, w.Store(w.event("paylead", "one too many"))[0], "OOM")
	require.Equal(t, stored, w.row("paylead").Events)
	stop := w.run()
	w.await("paylead", 0, 0)
	stop()
	require.Len(t, w.published, int(stored))
}

func TestADumpShowsNoPayload(t *testing.T) {
	client := ownRedis(t, "rdbcompression no")
	w := newWorld(t, client, usual)
	const resource = "a-resource-that-must-not-show"
	w.add("yuno", resource)
	w.add("paylead", resource)
	require.NoError(t, client.Save(t.Context()).Err())
	dump, err := os.ReadFile(filepath.Join(client.ConfigGet(t.Context(), "dir").Val()["dir"], "dump.rdb"))
	require.NoError(t, err)
	require.Contains(t, string(dump), w.queue("yuno").key("entries"))
	const zstdMagic = "\x28\xb5\x2f\xfd"
	for _, text := range []string{resource, "payment.purchase", "REWARD_CREATED", "customer", firstSecret, zstdMagic} {
		require.NotContains(t, string(dump), text)
	}
}

func TestTheDocumentedACLIsEnoughAndEachMissingRightIsNamed(t *testing.T) {
	admin, rule := ownRedis(t), strings.Fields(servers.RedisACL(t, "hookbus", "password"))[2:]
	grant := func(rules ...string) {
		require.NoError(t, admin.ACLSetUser(t.Context(), "hookbus", append([]string{"reset"}, rules...)...).Err())
	}
	grant(rule...)
	client := redis.NewClient(&redis.Options{Addr: admin.Options().Addr, Username: "hookbus", Password: "password"})
	t.Cleanup(func() { _ = client.Close() })
	w := newWorld(t, client, usual)
	require.NoError(t, w.CheckRights(t.Context()))
	require.Zero(t, admin.DBSize(t.Context()).Val())

	commands := []string{"eval", "zcard"}
	for _, call := range regexp.MustCompile(`redis\.call\('(\w+)'`).FindAllStringSubmatch(commonScript+registerScript+storeScript+takeScript+settleScript, -1) {
		commands = append(commands, strings.ToLower(call[1]))
	}
	require.Contains(t, commands, "hset")
	for _, command := range commands {
		grant(append(slices.Clone(rule), "-"+command)...)
		err := w.CheckRights(t.Context())
		require.ErrorIs(t, err, ErrRefused, command)
		require.ErrorContains(t, err, command)
	}

	grant(append(slices.Clone(rule), "-hset")...)
	w.run()
	require.Eventually(t, func() bool { return !w.Working() }, time.Minute, 20*time.Millisecond)
	require.ErrorIs(t, w.Store(w.event("yuno", "p"))[0], ErrRefused)
	grant(rule...)
	require.Eventually(t, w.Working, time.Minute, 20*time.Millisecond)
	w.add("yuno", "p")
	w.await("yuno", 0, 0)
}

func TestTheBufferWorksWhereScriptsMayNotAskTheTime(t *testing.T) {
	w := newWorld(t, ownRedis(t, "user default on nopass ~* +@all -time"), usual)
	require.NoError(t, w.CheckRights(t.Context()))
	w.add("paylead", "r")
	defer w.run()()
	w.await("paylead", 0, 0)
}

func TestOnlyAMissingRightIsBlamedOnTheACL(t *testing.T) {
	client := ownRedis(t, "min-replicas-to-write 1")
	w := newWorld(t, client, usual)
	err := w.CheckRights(t.Context())
	require.ErrorContains(t, err, "NOREPLICAS")
	require.NotErrorIs(t, err, ErrRefused)
	require.NoError(t, client.ConfigSet(t.Context(), "min-replicas-to-write", "0").Err())
	require.NoError(t, client.Do(t.Context(), "acl", "setuser", "default", "-ltrim").Err())
	require.ErrorContains(t, w.CheckRights(t.Context()), "add +ltrim")
}
