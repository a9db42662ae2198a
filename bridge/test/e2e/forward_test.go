package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hookbus/hookbus/schema"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

const forwardSecret = "whsec_dGhlIHNlY3JldCBvZiB0aGUgZXhhbXBsZSBzZXJ2aWNlcw=="

// forwarder is a running `hookbus forward`.
type forwarder struct {
	*servers.Process
	admin *harness.Replica
}

func startForward(t *testing.T, d *harness.Deployment, group, url string, args ...string) forwarder {
	admin := servers.FreeAddress()
	argv := []string{servers.Hookbus(t), "forward", "--config", d.File, "--admin-listen", admin, "--group", group, "--url", url, "--topic", "payment", "--window", "0"}
	p := servers.StartProcess(t, []string{"HOOKBUS_FORWARD_SECRETS=" + forwardSecret}, append(argv, args...)...)
	require.NoError(t, p.Await(servers.Ready(admin)))
	return forwarder{p, d.At("", admin)}
}

// await waits until a series has a value.
func (f forwarder) await(t *testing.T, series string, want int) {
	t.Helper()
	require.Eventually(t, func() bool { return f.admin.Metric("hookbus_forward_"+series) == float64(want) }, harness.Patience, harness.Tick, series)
}

const handled = `events_total{outcome="handled"}`

// paymentAt is a payment's event, some minutes into its life.
func paymentAt(resource, name, status string, minute int) string {
	at := time.Date(2026, 3, 1, 10, minute, 0, 0, time.UTC)
	return string(yuno.Provider.Sample(provider.Sample{Name: "payment." + name, Resource: resource, Status: status, Amount: "24.9", Currency: "USD", Time: at}).Body)
}

// service records what a forwarder finishes, as "subject status marks".
type service struct {
	URL      string
	mu       sync.Mutex
	finished []string
}

// newService answers with the status that answer gives for a subject.
func newService(t *testing.T, answer func(subject string) int) *service {
	s := new(service)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var e struct {
			Subject, Status    string
			Stale, Redelivered bool
		}
		if json.NewDecoder(r.Body).Decode(&e) != nil {
			t.Error("the body is not JSON")
		}
		status := answer(e.Subject)
		s.mu.Lock()
		defer s.mu.Unlock()
		if w.WriteHeader(status); status == http.StatusOK {
			s.finished = append(s.finished, fmt.Sprint(e.Subject, " ", e.Status, map[bool]string{true: " stale"}[e.Stale], map[bool]string{true: " redelivered"}[e.Redelivered]))
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *service) Finished() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.finished)
}

func TestForwardRetriesOneResourceInTurnAndRemembersAcrossARestart(t *testing.T) {
	d, group := deploy(t, ""), servers.Unique()
	d.Write("topics.yaml", strings.Replace(harness.FewTopics, "partitions: 3", "partitions: 1", 1))
	r := d.Start()
	repaired := make(chan struct{})
	s := newService(t, func(subject string) int {
		select {
		case <-repaired:
		default:
			if subject == "slow" {
				return http.StatusInternalServerError
			}
		}
		return http.StatusOK
	})
	r.Expect(bridge.Published, "yuno", paymentAt("slow", "capture", "", 2))
	r.Expect(bridge.Published, "yuno", paymentAt("slow", "refund", "", 3))
	r.Expect(bridge.Published, "yuno", paymentAt("quick", "purchase", "", 4))
	f := startForward(t, d, group, s.URL)
	f.await(t, handled, 1)
	f.await(t, `retrying{partition="0",topic="`+d.Prefix+`payment"}`, 1)
	awaitOutput(t, f.Process, `"subject":"slow"`)
	close(repaired)
	f.await(t, handled, 3)
	require.Zero(t, f.Stop(syscall.SIGTERM))

	r.Expect(bridge.Published, "yuno", paymentAt("slow", "authorize", "", 1))
	startForward(t, d, group, s.URL).await(t, handled, 1)
	require.Equal(t, []string{"quick SUCCEEDED", "slow SUCCEEDED", "slow REFUNDED", "slow PENDING stale"}, s.Finished())
}

func TestForwardsOfOneGroupShareTheWorkFilterAndDeadLetter(t *testing.T) {
	d, group := deploy(t, ""), servers.Unique()
	d.Write("topics.yaml", harness.FewTopics+"  - {name: dead, partitions: 1}\n")
	r := d.Start()
	s := newService(t, func(subject string) int {
		return map[bool]int{true: http.StatusBadRequest, false: http.StatusOK}[subject == "poison"]
	})
	args := []string{"--type", "yuno.payment.pur*", "--dead-letter-topic", "dead", "--max-attempts", "2"}
	first := startForward(t, d, group, s.URL, args...)
	startForward(t, d, group, s.URL, args...)
	r.Expect(bridge.Published, "yuno", paymentAt("poison", "purchase", "", 0))
	var want []string
	for i := range 20 {
		if i == 10 {
			require.Zero(t, first.Stop(syscall.SIGTERM))
		}
		r.Expect(bridge.Published, "yuno", paymentAt(fmt.Sprint(i), "purchase", "", 0))
		r.Expect(bridge.Published, "yuno", paymentAt(fmt.Sprint(i), "refund", "", 1))
		want = append(want, fmt.Sprint(i, " SUCCEEDED"))
	}
	// What was finished beyond the failing event was not committed, and may come again with a mark.
	unmarked := func() []string {
		return slices.DeleteFunc(s.Finished(), func(line string) bool { return strings.HasSuffix(line, " redelivered") })
	}
	var dead []byte
	require.Eventually(t, func() bool {
		for _, record := range servers.Records(t, d.Kafka, d.Prefix+"dead") {
			dead = record.Key
		}
		return dead != nil && len(unmarked()) >= len(want)
	}, harness.Patience, 10*harness.Tick)
	require.ElementsMatch(t, want, unmarked())
	require.Equal(t, "poison", string(dead))

	refused := func(want string, args ...string) {
		requireFails(t, d.Run(append([]string{"forward", "--group", group, "--topic", "payment", "--url", s.URL}, args...)...), want)
	}
	refused("hookbus publishes to", "--dead-letter-topic", "rest")
	refused("needs --dead-letter-topic", "--max-attempts", "3")
	refused("--url: give the service's whole URL", "--url", "localhost:3000")
}

func TestDevForwardsEveryTopic(t *testing.T) {
	s, listen, admin := newService(t, func(string) int { return http.StatusOK }), servers.FreeAddress(), servers.FreeAddress()
	dev := servers.StartProcess(t, nil, servers.Hookbus(t), "dev", "--listen", listen, "--admin-listen", admin,
		"--kafka-listen", servers.FreeAddress(), "--data-dir", t.TempDir(), "--forward", s.URL)
	require.NoError(t, dev.Await(servers.Ready(admin)))
	for _, args := range []string{"yuno payment.purchase --id p --v1 --status DECLINED --amount 5 --currency eur", "paylead reward_created --id r"} {
		out := harness.Command(t, t.TempDir(), append(strings.Fields("send "+args), "--url", "http://"+listen)...)
		require.Zero(t, out.Code, out)
		require.Equal(t, strings.Contains(args, "eur"), strings.Contains(out.Stdout, " 5.00 EUR"))
	}
	require.Eventually(t, func() bool { return strings.Count(dev.Output(), " forwarded ") == 2 }, harness.Patience, harness.Tick)
	require.ElementsMatch(t, []string{"p DECLINED", "r "}, s.Finished())
	require.Zero(t, dev.Stop(os.Interrupt))
}

func TestTheExampleServicesEndAShuffledLifecycleInTheRightState(t *testing.T) {
	clients := exampleClients(t)
	d := deploy(t, "")
	r := d.Start()
	want := map[string]string{"tie": "ASK_PROVIDER 24.90 USD"}
	bodies := []string{paymentAt("tie", "purchase", "SUCCEEDED", 0), paymentAt("tie", "purchase", "DECLINED", 0)}
	life := []struct {
		name, status string
		minute       int
	}{{"authorize", "PENDING", 0}, {"capture", "SUCCEEDED", 1}, {"chargeback", "IN_DISPUTE", 1}, {"chargeback", "SUCCEEDED", 2}, {"refund", "REFUNDED", 3}}
	for i := range 20 {
		for _, step := range life[:1+i%len(life)] {
			bodies, want[fmt.Sprint(i)] = append(bodies, paymentAt(fmt.Sprint(i), step.name, step.status, step.minute)), step.status+" 24.90 USD"
		}
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(bodies), func(i, j int) { bodies[i], bodies[j] = bodies[j], bodies[i] })
	r.Expect(bridge.Quarantined, "yuno", "\xff not JSON")

	examples := filepath.Join(servers.Root(), "docs", "examples")
	services, forwarders := map[string]*servers.Process{}, map[string]forwarder{}
	for language, argv := range map[string][]string{
		"python": {clients + "/python/bin/python", "-B", examples + "/python/service.py"},
		"node":   {"node", examples + "/node/service.js"},
		"java":   {"java", "-XX:TieredStopAtLevel=1", "-cp", clients + "/java/*", examples + "/java/Service.java"},
	} {
		address := servers.FreeAddress()
		env := []string{"WEBHOOK_SECRET=" + forwardSecret, "NODE_PATH=" + clients + "/node-examples/node_modules"}
		services[language] = servers.StartProcess(t, env, append(argv, strings.TrimPrefix(address, "127.0.0.1:"))...)
		forwarders[language] = startForward(t, d, servers.Unique(), "http://"+address, "--topic", "quarantine")
		require.NoError(t, services[language].Await(servers.Listening(address)))

		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address, strings.NewReader("{}"))
		require.NoError(t, err)
		request.Header = http.Header{"Webhook-Id": {"1"}, "Webhook-Timestamp": {fmt.Sprint(time.Now().Unix())}, "Webhook-Signature": {"v1,AAAA"}}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusUnauthorized, response.StatusCode, language)
	}
	for _, body := range bodies {
		r.Expect(bridge.Published, "yuno", body)
	}
	for language, f := range forwarders {
		f.await(t, handled, len(bodies)+1)
		got, lines := map[string]string{}, 0
		for line := range strings.Lines(services[language].Output()) {
			if payment, state, _ := strings.Cut(strings.TrimSpace(line), " "); want[payment] != "" {
				got[payment], lines = state, lines+1
			}
		}
		require.Equal(t, want, got, language)
		require.Less(t, lines, len(bodies), "some events must have come late")
	}
}

func TestSendPrintsABodyOrItsEnvelopeAndRefusesAChoiceWithNoPlace(t *testing.T) {
	send := func(args string) harness.Output {
		return harness.Command(t, t.TempDir(), strings.Fields("send "+args)...)
	}
	require.Regexp(t, `^\{"payment":\{"id":"p".*"value":1458,.*\}\n$`, send("yuno payment.purchase --id p --v1 --amount 1458.0 --currency CLP --print").Stdout)
	require.Regexp(t, `^\{"specversion".*"status":"SUCCEEDED".*"amount":"9.00".*"transactionamount":"4.50".*\}\n$`,
		send("yuno payment.refund --status SUCCEEDED --amount 9 --envelope").Stdout)
	requireFails(t, send("yuno payment.purchase --amount 9,50 --print"), "such as 24.90")
	requireFails(t, send("yuno payout.payout --v1 --print"), "has no V1 shape")
	requireFails(t, send("paylead reward_created --amount 1 --print"), "has no amount")
}

func TestForwardWorksWithOnlyBrokersAndTheDocumentedRedisRights(t *testing.T) {
	d, redis, admin := declare(t, "", "stripe"), servers.FreeAddress(), servers.FreeAddress()
	d.Write("topics.yaml", "topics: [{name: quarantine, families: quarantine}]\ndefaults: {partitions: 1}")
	r, s := d.Start(), newService(t, func(string) int { return http.StatusOK })
	const events = 40 // It is more than a resource keeps notes of.
	for i := range events {
		r.Expect(bridge.Published, "stripe", fmt.Sprintf(`{"id":"e%d","type":"charge.updated","created":%d,"data":{"object":{"id":"ch_1","status":"succeeded"}}}`, i, 1772359200+i))
	}
	servers.StartRedis(t, redis, []string{servers.RedisACL(t, "ledger", "p")})
	env := []string{"HOOKBUS_KAFKA_TOPIC_PREFIX=" + d.Prefix, "HOOKBUS_KAFKA_BROKERS=" + d.Kafka.Brokers[0], "HOOKBUS_REDIS_URL=redis://ledger:p@" + redis}
	run := func(args ...string) *servers.Process {
		return servers.StartProcess(t, env, append([]string{servers.Hookbus(t)}, args...)...)
	}
	f := run("forward", "--group", servers.Unique(), "--topic", "stripe.payment", "--url", s.URL, "--admin-listen", admin, "--window", "0")
	require.NoError(t, f.Await(servers.Ready(admin)))
	require.Eventually(t, func() bool { return len(s.Finished()) == events }, harness.Patience, harness.Tick)
	require.Zero(t, f.Stop(syscall.SIGTERM))
	client := goredis.NewClient(&goredis.Options{Addr: redis})
	defer client.Close()
	notes := client.Keys(t.Context(), "hbc:*:s:*").Val()
	require.Len(t, notes, 1)
	require.Less(t, client.ZCard(t.Context(), notes[0]).Val(), int64(events))

	awaitOutput(t, run("trace", "ch_1"), "stripe.charge.updated")
	awaitOutput(t, run("topics", "apply"), "endpoints: there are none")
}

func TestACorrectedDeclarationRepairsAnAmountByRedelivery(t *testing.T) {
	const acme = `{name: acme, retries: 1d, verify: {signature: {from: "header:X-Signature", encoding: hex}},
  event: {id: id, type: type, subject: payment, time: at, amount: amount, currency: currency, units: %s}}`
	d := declare(t, "providers: [acme.yaml]", "acme")
	d.Write("acme.yaml", fmt.Sprintf(acme, "major"))
	d.Start().Expect(bridge.Published, "acme", `{"id":1,"type":"paid","payment":"p","at":1772359200,"amount":2490,"currency":"EUR"}`)
	ledger := newTeam(d, "ledger", "all", "minimal")
	ledger.deploy("")
	ledger.handles("p ", "p  redacted")

	d.Write("acme.yaml", fmt.Sprintf(acme, "minor"))
	ledger.redeliver("--subject", "p", "--reparse", "--execute")
	ledger.handles("p  again", "p  again redacted")
	require.Contains(t, ledger.redeliver("--subject", "p", "--execute"), "they need --reparse: 2")
	for _, topic := range []string{"all", "minimal"} {
		events := d.Events(topic)
		require.Equal(t, schema.Amount("2490.00"), events[0].Amount)
		require.True(t, events[1].Reparsed.After(events[0].RecordedTime))
		events[0].Amount, events[0].Reparsed = "24.90", events[1].Reparsed
		require.Equal(t, events[0], events[1])
	}
	require.Regexp(t, `acme.paid +p +24.90 EUR .* reparsed\n$`, d.Must("trace", "p"))

	d.Write("acme.yaml", strings.Replace(fmt.Sprintf(acme, "minor"), "amount: amount", "amount: total", 1))
	require.Contains(t, ledger.redeliver("--topic", "minimal", "--subject", "p", "--reparse"), "it is redacted, and lacks a value")
}
