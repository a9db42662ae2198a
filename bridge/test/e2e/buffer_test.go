package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/server"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// noBuffer is for the tests of what a provider's retry does by itself.
const noBuffer = "buffer: {max: 0}"

func reward(resource string) string {
	return harness.Sample(paylead.Provider, "reward_created", resource)
}

// offer is ambiguous, so Redis cannot hide a second copy of it.
func offer(n int64) string { return fmt.Sprintf(`{"event_type":"NEW_OFFER_AVAILABLE","n":%d}`, n) }

func requireBuffered(t *testing.T, r *harness.Replica, endpoint, body string) {
	t.Helper()
	answer := r.Post(endpoint, body)
	require.Equal(t, []any{http.StatusServiceUnavailable, true}, []any{answer.Status, answer.Buffered}, answer)
}

// awaitBuffer waits until Redis holds so many events under the deployment's topic prefix, of which so many are stuck.
func awaitBuffer(d *harness.Deployment, events, stuck int64) {
	d.T.Helper()
	setup := d.Setup()
	b, err := server.OpenBuffer(d.T.Context(), setup, setup.Config.Redis)
	require.NoError(d.T, err)
	defer b.Close()
	require.EventuallyWithT(d.T, func(t *assert.CollectT) {
		status, err := b.Read(d.T.Context())
		require.NoError(t, err)
		var got [2]int64
		for _, q := range slices.Concat(status.Own, status.Others) {
			if q.Owner.TopicPrefix == d.Prefix {
				got[0], got[1] = got[0]+q.Events, got[1]+q.Stuck
			}
		}
		require.Equal(t, [2]int64{events, stuck}, got)
	}, harness.Patience, harness.Tick)
}

// refusing starts a replica that cannot publish to a topic until repaired is set.
// Without a topic, it can publish to none.
func refusing(d *harness.Deployment, topic string) (r *harness.Replica, repaired *atomic.Bool) {
	repaired = new(atomic.Bool)
	return d.Start(tripAt(func(point string) error {
		if strings.HasPrefix(point, "before publish to "+topic) && !repaired.Load() {
			return errors.New("injected")
		}
		return nil
	})), repaired
}

func TestAnOutageLosesNothingAndTheRetryIsADuplicate(t *testing.T) {
	d, relay := relayed(t, "kafka: {RELAY, timeout: 3s}")
	r, began := d.Start(), time.Now()
	resume := relay.Stall()
	defer resume()
	payment := harness.Payment("p")
	requireBuffered(t, r, "yuno", payment)
	firstAnswered := time.Now()
	require.Eventually(t, func() bool {
		requireBuffered(t, r, "paylead", reward("r"))
		return strings.Contains(r.Log(), "not tried, as kafka has been failing")
	}, harness.Patience, harness.Tick)
	requireBuffered(t, r, "yuno", payment)
	requireBuffered(t, r, "yuno", "not JSON")

	require.Regexp(t, `(?m)^paylead +1 .*\nyuno +2 `, d.Must("buffer"))
	var listed buffer.Entry
	require.NoError(t, json.Unmarshal([]byte(d.Must("buffer", "--json", "--endpoint", "paylead")), &listed))
	require.Equal(t, []string{"paylead.reward_created", "r"}, []string{listed.Type, listed.Subject})
	require.Eventually(t, func() bool { return r.Metric(`hookbus_buffer_events{endpoint="yuno"}`) == 2 }, harness.Patience, harness.Tick)
	require.Greater(t, r.Metric(`hookbus_buffer_oldest_age_seconds{endpoint="yuno"}`), 2.0)
	require.Positive(t, r.Metric(`hookbus_buffer_bytes{endpoint="yuno"}`))
	require.EqualValues(t, 3, r.Metric(`hookbus_buffer_stored_total{endpoint="yuno"}`))

	resume()
	awaitBuffer(d, 0, 0)
	id := r.Expect(bridge.Duplicate, "yuno", sentAgain(t, payment))
	require.Equal(t, listed.ID, r.Expect(bridge.Duplicate, "paylead", reward("r")))
	require.NotEmpty(t, d.Events("payment"))
	for _, event := range d.Events("payment") { // A request that was stalled may land as well.
		require.Equal(t, []string{id, payment}, []string{event.ID, string(event.Data)})
		require.WithinRange(t, event.RecordedTime, began, firstAnswered)
	}
	require.Equal(t, "not JSON", string(d.Events("quarantine")[0].DataBase64))
	require.Contains(t, r.Log(), `"msg":"buffered event published","endpoint":"yuno","outcome":"published"`)
}

func TestAStalledPartitionIsBufferedAtOnceWhileOthersGet200(t *testing.T) {
	d, relay := relayed(t, "kafka: {RELAY, timeout: 2s}")
	r := d.Start()
	relay.LoseReplies(func(request []byte) bool {
		return servers.IsProduce(request) && strings.Contains(string(request), d.Prefix+"quarantine")
	})
	require.Eventually(t, func() bool {
		var both sync.WaitGroup // One at a time still waits, to find out when the partition is back.
		both.Go(func() { r.Post("yuno", "not JSON either") })
		defer both.Wait()
		requireBuffered(t, r, "yuno", "not JSON")
		return regexp.MustCompile(`"delivery refused".*not tried, as kafka has been failing`).MatchString(r.Log())
	}, harness.Patience, harness.Tick)
	require.Eventually(t, func() bool { return r.Post("yuno", harness.Payment("p")).Status == 200 }, harness.Patience, harness.Tick)
	relay.LoseReplies(nil)
	awaitBuffer(d, 0, 0)
	r.Expect(bridge.Quarantined, "yuno", "not JSON")
}

func TestRetryingOneCopyDoesNotRepeatTheOther(t *testing.T) {
	d := deploy(t, "")
	d.Write("topics.yaml", harness.FewTopics+"  - {name: minimal, families: [yuno.payment], redact: {preset: minimal}}")
	var attempts atomic.Int32
	r := d.Start(tripAt(func(point string) error {
		if strings.HasPrefix(point, "before publish to minimal") && attempts.Add(1) <= 4 {
			return errors.New("injected")
		}
		return nil
	}))
	requireBuffered(t, r, "yuno", harness.Payment("p"))
	awaitBuffer(d, 0, 0)
	whole, minimal := d.Events("payment"), d.Events("minimal")
	require.Equal(t, []int{1, 1}, []int{len(whole), len(minimal)})
	require.Equal(t, []any{whole[0].ID, true}, []any{minimal[0].ID, minimal[0].Redacted})
}

func TestTheRestOfAHalfPublishedBatchIsBuffered(t *testing.T) {
	d := deploy(t, "endpoints: [{name: gocardless, provider: gocardless, hmac: {secrets: "+harness.Secret+"}}]")
	d.Write("topics.yaml", `topics:
  - {name: payment, families: [gocardless.payment], partitions: 1}
  - {name: rest, families: [gocardless.other], partitions: 1}
  - {name: quarantine, families: [quarantine], partitions: 1}`)
	var items []string
	for i := range 300 {
		kind := []string{"payments", "mandates"}[i%2]
		items = append(items, fmt.Sprintf(`{"id":"EV%d", "created_at":%q,"resource_type":%q,"action":"created"}`, i, time.Now().UTC().Format(time.RFC3339), kind))
	}
	batch := `{"events":[` + strings.Join(items, ",") + `],"meta":{"webhook_id":"WB1"}}`
	r, repaired := refusing(d, "rest")
	requireBuffered(t, r, "gocardless", batch)
	awaitBuffer(d, 150, 0)
	repaired.Store(true)
	awaitBuffer(d, 0, 0)
	require.Equal(t, bridge.Duplicate, r.Post("gocardless", batch).Outcome)
	var published []string
	for _, event := range append(d.Events("payment"), d.Events("rest")...) {
		published = append(published, string(event.Data))
	}
	require.ElementsMatch(t, items, published)
}

func TestWithRedisLostAsWellTheRetryIsPublished(t *testing.T) {
	d, body := deploy(t, "redis: {url: 'redis://"+servers.FreeAddress()+"'}"), reward("r")
	r, repaired := refusing(d, "")
	answer := r.Post("paylead", body)
	require.Equal(t, []any{503, false}, []any{answer.Status, answer.Buffered})
	require.Contains(t, r.Log(), `"buffered":false,"buffer_error":"redis: `)
	repaired.Store(true)
	r.Expect(bridge.Published, "paylead", body)
}

// sendOnce is a provider that never retries. It sends offers and rewards until
// the replica has buffered n or is gone, and returns the bodies that were buffered.
func sendOnce(r *harness.Replica, next *atomic.Int64, n int, enough func()) (buffered []string) {
	var mu sync.Mutex
	var senders sync.WaitGroup
	for range 8 {
		senders.Go(func() {
			for done := false; !done; {
				body := offer(next.Add(1))
				if i := next.Add(1); i%4 == 0 {
					body = reward(fmt.Sprint(i))
				}
				answer := r.Post("paylead", body)
				mu.Lock()
				if answer.Buffered {
					if buffered = append(buffered, body); len(buffered) == n {
						enough()
					}
				}
				done = answer.Status != http.StatusServiceUnavailable || len(buffered) >= n+20
				mu.Unlock()
			}
		})
	}
	senders.Wait()
	return buffered
}

func TestAProviderThatNeverRetriesLosesNothing(t *testing.T) {
	t.Parallel()
	for name, startRedis := range map[string]func(t *testing.T) (settings string, failOver func()){
		"single": func(t *testing.T) (string, func()) {
			address := servers.FreeAddress()
			server := servers.StartRedis(t, address, []string{servers.RedisACL(t, "hookbus", "p"), "appendonly yes"})
			return "url: 'redis://hookbus:p@" + address + "'", func() {
				server.Stop(os.Kill)
				require.NoError(t, server.Start())
			}
		},
		"sentinel": func(t *testing.T) (string, func()) {
			group := servers.StartSentinel(t)
			return fmt.Sprintf("sentinel: {master: main, addresses: %q}", group.Sentinel), func() {
				group.AwaitReplica()
				group.Master().Stop(os.Kill)
			}
		},
		"cluster": func(t *testing.T) (string, func()) {
			cluster := servers.StartRedisCluster(t, servers.RedisACL(t, "hookbus", "p")+" +cluster|slots +command")
			return fmt.Sprintf("cluster: %q, username: hookbus, password: p", cluster.Nodes[0]), func() {}
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := deploy(t, "")
			redisSettings, failOver := startRedis(t)
			unreachable := servers.FreeAddress()
			configure := func(brokers, timeout string) {
				d.Configure(fmt.Sprintf("{kafka: {brokers: %q, timeout: %s}, dedupe: {lease: 9s}, redis: {timeout: 2s, %s}}", brokers, timeout, redisSettings))
			}
			copies := func() map[string]int {
				counts, ids := map[string]int{}, map[string]string{}
				for _, event := range d.Events("rest") {
					body := string(event.Data)
					if counts[body]++; counts[body] == 1 {
						ids[body] = event.ID
					}
					require.Equal(t, ids[body], event.ID, "copies share their id")
				}
				return counts
			}
			var next atomic.Int64

			// A replica that has never seen Kafka buffers, and is killed at it.
			configure(unreachable, "8s")
			first := d.Launch()
			buffered := sendOnce(first, &next, 600, func() { first.Process.Stop(os.Kill) })
			require.GreaterOrEqual(t, len(buffered), 600)
			failOver()

			// Two replicas that list another broker as well drain together, with no further fault.
			configure(d.Kafka.Brokers[0]+","+unreachable, "8s")
			d.Must("topics", "apply")
			pair := []*harness.Replica{d.Launch(), d.Launch()}
			awaitBuffer(d, 0, 0)
			counts := copies()
			for _, body := range buffered {
				require.Equal(t, 1, counts[body], body)
			}
			for _, r := range pair {
				r.Process.Stop(os.Kill)
			}

			// A replica is killed with its requests to Kafka under way.
			configure(d.Kafka.Brokers[0], "8s")
			second, _ := refusing(d, "")
			buffered = sendOnce(second, &next, 100, func() {})
			require.NoError(t, second.Stop())
			require.GreaterOrEqual(t, len(buffered), 100)
			relay, err := servers.NewKafkaRelay(d.Kafka.Brokers, 0)
			require.NoError(t, err)
			defer relay.Close()
			var publishing atomic.Bool
			relay.LoseReplies(func(request []byte) bool {
				publishing.CompareAndSwap(false, servers.IsProduce(request))
				return servers.IsProduce(request)
			})
			configure(relay.Addresses[0], "2s")
			doomed := d.Launch()
			require.Eventually(t, publishing.Load, harness.Patience, harness.Tick)
			doomed.Process.Stop(os.Kill)

			configure(d.Kafka.Brokers[0], "8s")
			d.Launch()
			awaitBuffer(d, 0, 0)
			counts = copies()
			for _, body := range buffered {
				require.Positive(t, counts[body], body)
			}
		})
	}
}

func TestAnOperatorCanSeeAndDiscardStuckEvents(t *testing.T) {
	const endpoints = "endpoints: [{name: yuno, provider: yuno, hmac: {secrets: %s}}]"
	d := deploy(t, "")
	before, _ := refusing(d, "")
	requireBuffered(t, before, "yuno", harness.Payment("sealed with the old secret"))
	requireBuffered(t, before, "yuno", harness.Payment("and another"))
	require.NoError(t, before.Stop())

	d.Configure(fmt.Sprintf(endpoints, "an entirely new secret"))
	require.Contains(t, d.Must("buffer", "discard", "--execute"), "0 discarded", "no replica has found them stuck")
	r, _ := refusing(d, "")
	requireBuffered(t, r, "yuno", harness.Payment("never accepted"))
	awaitBuffer(d, 3, 2)
	r.AwaitLog("buffered event is stuck")
	require.Eventually(t, func() bool { return r.Metric(`hookbus_buffer_stuck_events{endpoint="yuno"}`) == 2 }, harness.Patience, harness.Tick)
	require.Regexp(t, `^(.* yuno .*key that encrypted.*\n){2}$`, d.Must("buffer", "--stuck"))
	require.Contains(t, d.Must("check"), "2 events of yuno are stuck")

	require.Contains(t, d.Must("buffer", "discard"), "2 would be discarded")
	awaitBuffer(d, 3, 2)
	require.Contains(t, d.Must("buffer", "discard", "--execute"), "2 discarded")
	var left buffer.Entry
	require.NoError(t, json.Unmarshal([]byte(d.Must("buffer", "--json")), &left))
	require.Equal(t, "never accepted", left.Subject)
	require.Contains(t, d.Must("buffer", "discard", "--id", strings.ToUpper(left.ID), "--execute"), "1 discarded")
	requireFails(t, d.Run("buffer", "discard", "--id", left.ID), "only 0 of the 1 ids")
	requireFails(t, d.Run("buffer", "--endpoint", "yunno"), "is not in the configuration")
	awaitBuffer(d, 0, 0)
	require.Empty(t, d.Events("payment"))
}

func TestWhereRedisRefusesTheBufferTheBridgeWorksAndSaysSo(t *testing.T) {
	d, address := deploy(t, ""), servers.FreeAddress()
	servers.StartRedis(t, address, []string{"user hookbus on >p ~hb:* +set +get +del +eval +info", "maxmemory 64mb", "maxmemory-policy noeviction"})
	d.Configure("redis: {url: 'redis://hookbus:p@" + address + "'}")
	require.Contains(t, d.Must("check"), "add +hset +hincrby")
	r, _ := refusing(d, "rest")
	r.AwaitLog(`"level":"ERROR","msg":"the buffer is not working`)
	requireDeduplicates(t, r)
	answer := r.Post("paylead", reward("r"))
	require.Equal(t, []any{503, false}, []any{answer.Status, answer.Buffered})
	require.Equal(t, []float64{0, 1}, []float64{r.Metric("hookbus_buffer_up"), r.Metric(`hookbus_buffer_refusals_total{endpoint="paylead",reason="redis"}`)})

	admin := redis.NewClient(&redis.Options{Addr: address})
	defer admin.Close()
	require.NoError(t, admin.ACLSetUser(t.Context(), "hookbus", strings.Fields(servers.RedisACL(t, "hookbus", "p"))[2:]...).Err())
	r.AwaitLog("the buffer is working again")
	requireBuffered(t, r, "paylead", reward("r"))
	findings := d.Must("check")
	require.Contains(t, findings, "a restart of Redis would lose the buffered events")
	require.Contains(t, findings, "it would be full before the buffer is")
}

func TestTheRunbookListsExactlyWhatWasRefusedAndNotBuffered(t *testing.T) {
	need(t, "jq")
	d := deploy(t, noBuffer)
	runbook, err := os.ReadFile(filepath.Join(servers.Root(), "docs", "runbook.md"))
	require.NoError(t, err)
	recipe := regexp.MustCompile(`(?s)\njq -nRr '(.*?)'`).FindSubmatch(runbook)[1]
	forAnother := func(body string) string { return strings.Replace(body, "customer-", "another-", 1) }

	plain, repaired := refusing(d, "")
	for _, body := range []string{offer(1), reward("hidden"), reward("hidden"), reward("retried"), reward("buffered later")} {
		require.Equal(t, 503, plain.Post("paylead", body).Status)
	}
	repaired.Store(true)
	plain.Expect(bridge.Published, "paylead", offer(2))
	plain.Expect(bridge.Published, "paylead", forAnother(reward("hidden")))
	plain.Expect(bridge.Published, "paylead", reward("retried"))
	require.NoError(t, plain.Stop())

	d.Configure("buffer: {max: 64KiB}")
	small, _ := refusing(d, "")
	requireBuffered(t, small, "paylead", reward("buffered later"))
	var overflow string
	for answer := true; answer; answer = small.Post("yuno", harness.Payment(overflow)).Buffered {
		overflow = servers.Unique()
	}
	require.EqualValues(t, 1, small.Metric(`hookbus_buffer_refusals_total{endpoint="yuno",reason="full"}`))

	var listed []string
	for line := range strings.Lines(output(t, small.Log()+"not JSON\n42\n"+plain.Log(), "jq", "-nRr", string(recipe))) {
		listed = append(listed, strings.Join(strings.Split(line, "\t")[1:4], " "))
	}
	require.ElementsMatch(t, []string{"paylead paylead.new_offer_available ", "paylead paylead.reward_created hidden", "yuno yuno.payment.purchase " + overflow}, listed)

	require.NoError(t, small.Stop())
	d.Start()
	awaitBuffer(d, 0, 0)
}
