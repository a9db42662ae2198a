package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// ownRedis starts a Redis with the documented rights, in which no other test leaves anything.
func ownRedis(t *testing.T) (url string, server *servers.Process) {
	address := servers.FreeAddress()
	return "redis://hookbus:p@" + address, servers.StartRedis(t, address, []string{servers.RedisACL(t, "hookbus", "p")})
}

func awaitMetric(r *harness.Replica, series string, want float64) {
	r.T.Helper()
	require.Eventually(r.T, func() bool { return r.Metric(series) == want }, harness.Patience, harness.Tick, series)
}

const leftBehind, reloads = "hookbus_buffer_left_behind_events", `hookbus_config_reloads_total{result="applied"}`

// nameOf returns the name under which `hookbus buffer` lists the only events in some state.
func nameOf(d *harness.Deployment, state string) string {
	d.T.Helper()
	listed := d.Must("buffer")
	found := regexp.MustCompile(`(?m)^(\w{8}) .* ` + state + ` `).FindStringSubmatch(listed)
	require.NotNil(d.T, found, listed)
	return found[1]
}

func TestDeploymentsOnTwoClustersNeverTakeEachOthersEvents(t *testing.T) {
	t.Parallel()
	url, _ := ownRedis(t)
	address, controller := servers.FreeAddress(), servers.FreeAddress()
	connection := kafka.Connection{Brokers: []string{address}}
	client, err := connection.NewClient("test")
	require.NoError(t, err)
	defer client.Close()
	startEmpty := func() *servers.Process {
		broker := servers.StartBroker(t, "", fmt.Sprintf("node.id=1\ncontroller.quorum.voters=1@%[2]s\nlisteners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s", address, controller))
		require.NoError(t, broker.Await(func() error { return client.Ping(t.Context()) }))
		return broker
	}
	broker := startEmpty()
	live, staging := harness.On(t, connection, url, ""), harness.On(t, servers.Get(t).Connection(), url, "")
	staging.Prefix = live.Prefix
	staging.Configure("")

	// One event is stored for the cluster, and one by a replica that starts without it.
	before, _ := refusing(live, "")
	requireBuffered(t, before, "yuno", harness.Payment("before"))
	awaitMetric(before, `hookbus_buffer_events{endpoint="yuno"}`, 1)
	broker.Stop(os.Kill)
	require.NoError(t, before.Stop())
	without := live.Launch()
	requireBuffered(t, without, "yuno", harness.Payment("without"))
	awaitMetric(without, `hookbus_buffer_events{endpoint="yuno"}`, 2)

	other, repaired := refusing(staging, "")
	requireBuffered(t, other, "yuno", harness.Payment("staging's"))
	repaired.Store(true)
	awaitBuffer(staging, 2, 0)
	requireFails(t, staging.Run("buffer", "discard", "--from", nameOf(staging, "another deployment's"), "--execute"), "that is running")
	without.Process.Stop(os.Kill)
	awaitMetric(other, leftBehind, 2)
	require.Contains(t, staging.Must("buffer", "discard", "--execute"), "0 discarded")
	require.Empty(t, staging.Must("buffer", "--json"))
	awaitBuffer(staging, 2, 0)
	require.Len(t, staging.Events("payment"), 1)

	// The cluster is rebuilt under a new id.
	startEmpty()
	live.Start()
	awaitBuffer(live, 0, 0)
	require.Len(t, live.Events("payment"), 2)
	awaitMetric(other, leftBehind, 0)
	require.Len(t, staging.Events("payment"), 1)
}

func TestWhatAReloadLeavesIsPublishedWithoutAStep(t *testing.T) {
	t.Parallel()
	old, _ := ownRedis(t)
	next, _ := ownRedis(t)
	d := harness.On(t, servers.Get(t).Connection(), old, "")
	r, repaired := refusing(d, "")
	reload := func(times int) {
		d.Configure("")
		awaitMetric(r, reloads, float64(times))
	}
	requireBuffered(t, r, "yuno", harness.Payment("under the first prefix"))
	d.Prefix += "second."
	reload(1)
	requireBuffered(t, r, "yuno", harness.Payment("under the second prefix"))
	awaitBuffer(d, 1, 0)
	awaitMetric(r, `hookbus_buffer_events{endpoint="yuno"}`, 2)

	d.RedisURL = next
	reload(2)
	requireBuffered(t, r, "yuno", harness.Payment("in the second Redis"))
	awaitMetric(r, leftBehind, 2)
	r.AwaitLog("buffered events were left behind")

	repaired.Store(true)
	awaitMetric(r, leftBehind, 0)
	awaitBuffer(d, 0, 0)
	require.Len(t, d.Events("payment"), 3)
}

func TestWhatARestartLeavesIsCountedUntilAnOperatorPublishesIt(t *testing.T) {
	t.Parallel()
	old, _ := ownRedis(t)
	next, _ := ownRedis(t)
	d := harness.On(t, servers.Get(t).Connection(), old, "")
	r, _ := refusing(d, "")
	requireBuffered(t, r, "yuno", harness.Payment("in the old Redis"))
	d.RedisURL = next
	d.Configure("")
	r.AwaitLog("configuration reloaded")
	requireBuffered(t, r, "yuno", harness.Payment("under the old prefix"))
	requireBuffered(t, r, "paylead", reward("of an endpoint that is removed"))
	awaitMetric(r, leftBehind, 1)
	require.NoError(t, r.Stop())

	require.Contains(t, d.Must("check"), "1 events of yuno were left behind, under the Redis at")
	requireFails(t, d.Run("buffer", "publish", "--from", nameOf(d, "left behind")), "also give its URL, with --redis")
	require.Contains(t, d.Must("buffer", "publish", "--redis", old), "1 would be published")
	require.Empty(t, d.Events("payment"))
	require.Equal(t, "1 published.\n", d.Must("buffer", "publish", "--redis", "file:"+d.Write("url", old+"\n"), "--execute"))
	require.Len(t, d.Events("payment"), 1)

	d.Prefix += "new."
	d.Configure("endpoints: [{name: yuno, provider: yuno, hmac: {secrets: " + harness.Secret + "}}]")
	r = d.Start()
	awaitMetric(r, leftBehind, 2)
	name := nameOf(d, "left behind")
	requireFails(t, d.Run("buffer", "publish", "--from", name, "--execute"), "1 are left, as the entry's endpoint is not in the configuration")
	require.Equal(t, "under the old prefix", d.Events("payment")[0].Subject)
	require.Contains(t, d.Must("buffer", "discard", "--from", name, "--execute"), "1 discarded")
	awaitMetric(r, leftBehind, 0)
}

func TestEventsInARedisThatIsGoneAreCountedUntilAnOperatorGivesThemUp(t *testing.T) {
	t.Parallel()
	old, server := ownRedis(t)
	next, _ := ownRedis(t)
	d := harness.On(t, servers.Get(t).Connection(), old, "")
	r, _ := refusing(d, "")
	requireBuffered(t, r, "yuno", harness.Payment("p"))
	awaitMetric(r, `hookbus_buffer_events{endpoint="yuno"}`, 1)
	server.Stop(os.Kill)
	d.RedisURL = next
	d.Configure("")
	awaitMetric(r, leftBehind, 1)
	require.Contains(t, d.Must("buffer", "discard", "--from", nameOf(d, "left behind"), "--execute"), "are no longer counted")
	awaitMetric(r, leftBehind, 0)
}

func TestEverythingInAnEarlierRedisStaysCountedAndCanBePublishedByItsName(t *testing.T) {
	t.Parallel()
	first, _ := ownRedis(t)
	second, _ := ownRedis(t)
	d := harness.On(t, servers.Get(t).Connection(), first, "dedupe: {namespace: old}")
	r, _ := refusing(d, "")
	requireBuffered(t, r, "yuno", harness.Payment("p"))
	require.NoError(t, r.Stop())
	d.Configure("")
	r = d.Start()
	awaitMetric(r, leftBehind, 1)

	// The last address is another spelling of the one before it.
	for i, url := range []string{second, strings.Replace(second, "127.0.0.1", "localhost", 1)} {
		d.RedisURL = url
		d.Configure("")
		awaitMetric(r, reloads, float64(i+1))
		require.Eventually(t, func() bool { return strings.Contains(d.Must("buffer"), "the Redis at") }, harness.Patience, harness.Tick)
	}
	require.NoError(t, r.Stop())
	name := nameOf(d, "left behind")
	requireFails(t, d.Run("buffer", "publish", "--redis", first, "--execute"), "choose what was left behind with --from")
	require.Equal(t, "1 published.\n", d.Must("buffer", "publish", "--redis", first, "--from", name, "--execute"))
	require.NotContains(t, d.Must("buffer"), "left behind")
}

func TestAnotherAddressOfTheSameRedisLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	url, _ := ownRedis(t)
	d := harness.On(t, servers.Get(t).Connection(), url, "")
	r, _ := refusing(d, "")
	requireBuffered(t, r, "yuno", harness.Payment("p"))
	awaitMetric(r, `hookbus_buffer_events{endpoint="yuno"}`, 1)
	d.RedisURL = strings.Replace(url, "127.0.0.1", "localhost", 1)
	d.Configure("")
	r.AwaitLog("configuration reloaded")
	requireBuffered(t, r, "yuno", harness.Payment("q"))
	awaitMetric(r, `hookbus_buffer_events{endpoint="yuno"}`, 2) // The replica has now looked again.
	awaitMetric(r, leftBehind, 0)
	awaitBuffer(d, 2, 0)
}
