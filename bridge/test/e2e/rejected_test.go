package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

const keptMetric, bufferKey = "hookbus_buffer_rejected_requests", "a key of thirty-two characters or more"

// withSecret has endpoints whose signatures cover a timestamp, come with kept headers, and are of a batch.
func withSecret(secret, buffer string) string {
	return fmt.Sprintf(`{buffer: {%s}, endpoints: [{name: paylead, provider: paylead, hmac: {secrets: %[2]s}},
		{name: stripe, provider: stripe, hmac: {secrets: %[2]s, tolerance: 3s}}, {name: github, provider: github, hmac: {secrets: %[2]s}},
		{name: batches, provider: gocardless, hmac: {secrets: %[2]s}},
		{name: guarded, provider: paylead, hmac: {secrets: %[2]s}, headers: [{name: X-Token, values: %[3]q}]}]}`, buffer, secret, bufferKey)
}

const rightSecret, wrongSecret = `"the secret that the provider has"`, `"the secret that was deployed"`

// misconfigured returns a deployment that has the wrong secret, and a sender that has the right one.
func misconfigured(t *testing.T, buffer string) (d *harness.Deployment, r, provider *harness.Replica) {
	d = deploy(t, withSecret(rightSecret, buffer))
	d.Write("topics.yaml", "topics: [{name: all, families: [paylead.other, stripe.other, github.other, gocardless.other], partitions: 1}, {name: quarantine, families: quarantine, partitions: 1}]")
	provider = d.At("", "")
	d.Configure(withSecret(wrongSecret, buffer))
	r = d.Serve()
	provider.Address = r.Address
	return d, r, provider
}

func requireRejected(r *harness.Replica, endpoint, body string) {
	r.T.Helper()
	require.Equal(r.T, http.StatusUnauthorized, r.Post(endpoint, body).Status)
}

func subjects(d *harness.Deployment) (all []string) {
	for _, e := range d.Events("all") {
		all = append(all, e.Subject)
	}
	return all
}

func TestWhatAWrongSecretRejectedIsPublishedOnceItIsCorrectedAndNothingElse(t *testing.T) {
	d, r, from := misconfigured(t, fmt.Sprintf("keys: %q", bufferKey))
	retried, sent := reward("retried"), time.Now()
	requireRejected(from, "paylead", retried)
	requireRejected(from, "paylead", retried)
	requireRejected(from, "guarded", reward("guarded"))
	requireRejected(from, "stripe", `{"id":"evt","type":"invoice.paid","created":1772359200,"data":{"object":{"id":"timed"}}}`)
	requireRejected(from, "batches", `{"events":[{"id":"1","resource_type":"payments","action":"confirmed","links":{"payment":"first"}},
		{"id":"2","resource_type":"payments","action":"confirmed","links":{"payment":"second"}}]}`)
	github := d.Setup().Endpoints["github"].Provider
	sample, sender := github.Sample(provider.Sample{Name: github.Catalog[0].Name, Resource: "42", Time: sent}), from.Sender("github")
	sender.Header = sample.Header
	answer, err := sender.Send(t.Context(), sample.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusUnauthorized, answer.Status)

	// Neither of these is kept: one is no event, and the other also lacks its token.
	requireRejected(from, "paylead", "junk")
	tokenless := from.Sender("paylead")
	tokenless.URL = from.Sender("guarded").URL
	answer, _ = tokenless.Send(t.Context(), []byte(reward("tokenless")))
	require.Equal(t, http.StatusUnauthorized, answer.Status)
	// This one is kept, and never passes.
	requireRejected(harness.New(t, "{}").At(r.Address, ""), "paylead", reward("forged"))
	awaitMetric(r, keptMetric, 7)
	require.Contains(t, d.Must("buffer"), "kept in case a secret is wrong: 7.")

	// The secret is replaced outright, in a rolling restart, after the signed timestamp has become too old.
	time.Sleep(time.Until(sent.Add(4 * time.Second)))
	text, err := os.ReadFile(d.File)
	require.NoError(t, err)
	d.File = d.Write("next.yaml", strings.ReplaceAll(string(text), strings.Trim(wrongSecret, `"`), strings.Trim(rightSecret, `"`)))
	next := d.Serve()
	awaitMetric(next, keptMetric, 1)
	requireRejected(from, "paylead", reward("late"))
	require.Zero(t, r.Process.Stop(syscall.SIGTERM))
	awaitMetric(next, `hookbus_buffer_recovered_total{endpoint="paylead",outcome="published"}`, 2)
	awaitMetric(next, keptMetric, 1)

	want := d.Setup().Endpoints["github"].Events(sample)[0].Subject
	require.ElementsMatch(t, []string{"retried", "guarded", "timed", "first", "second", want, "late"}, subjects(d))
	require.Empty(t, d.Events("quarantine"))
	next.Expect(bridge.Duplicate, "paylead", retried)
}

func TestTheOldestRejectedRequestsGiveWayAndAnAlteredOneIsNeverPublished(t *testing.T) {
	d, r, from := misconfigured(t, "rejected: 64KiB")
	const sent = 150
	for i := range sent {
		requireRejected(from, "paylead", reward(fmt.Sprint("r", i)))
	}
	require.Zero(t, r.Process.Stop(syscall.SIGTERM)) // It stores what is waiting.
	r, client := d.Serve(), servers.Get(t).Redis(t)
	require.Eventually(t, func() bool { return r.Metric(keptMetric) > 0 }, harness.Patience, harness.Tick)
	kept := int(r.Metric(keptMetric))
	require.Greater(t, kept, 30)
	require.Less(t, kept, sent)

	// The names of these keys are a stored format. Two entries change places.
	deployment := sha256.Sum256([]byte("/" + d.Prefix + "@@" + strings.Join(d.Kafka.Brokers, ",") + "/"))
	prefix := fmt.Sprintf("hb:{buffer}:rejected:%x:", deployment[:8])
	names := client.ZRange(t.Context(), prefix+"order", 0, -1).Val()
	require.Len(t, names, kept)
	require.InDelta(t, 96, client.TTL(t.Context(), prefix+"entries").Val().Hours(), 1)
	first, second := client.HGet(t.Context(), prefix+"entries", names[0]).Val(), client.HGet(t.Context(), prefix+"entries", names[1]).Val()
	require.NotContains(t, first, "REWARD")
	require.NoError(t, client.HSet(t.Context(), prefix+"entries", names[0], second, names[1], first).Err())

	// Without buffer.keys, the wrong secret has to stay for a while, as it opens them.
	d.Configure(withSecret("["+rightSecret+", "+wrongSecret+"]", "rejected: 64KiB"))
	awaitMetric(r, keptMetric, 2)
	var want []string
	for i := sent - kept + 2; i < sent; i++ {
		want = append(want, fmt.Sprint("r", i))
	}
	require.ElementsMatch(t, want, subjects(d))
}

func TestRejectedRequestsAreKeptInARedisClusterWithinTheDocumentedRights(t *testing.T) {
	cluster := servers.StartRedisCluster(t, servers.RedisACL(t, "hookbus", "p")+" +cluster|slots +command")
	configuration := func(secret string) string {
		return fmt.Sprintf("{redis: {cluster: %q, username: hookbus, password: p}, buffer: {keys: %q}, endpoints: [{name: paylead, provider: paylead, hmac: {secrets: %s}}]}",
			cluster.Nodes[0], bufferKey, secret)
	}
	d := deploy(t, configuration(rightSecret))
	provider := d.At("", "")
	d.Configure(configuration(wrongSecret))
	r := d.Start()
	provider.Address = r.Address
	requireRejected(provider, "paylead", reward("kept"))
	awaitMetric(r, keptMetric, 1)
	d.Configure(configuration(rightSecret))
	awaitMetric(r, keptMetric, 0)
	require.Equal(t, "kept", d.Events("rest")[0].Subject)
}
