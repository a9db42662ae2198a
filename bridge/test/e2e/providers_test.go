package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/dedupe"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

// anySecret reads as text, as hex and as base64.
const anySecret = "9c41e07bd2a6583f17c0b94de8a2356f"

func privateKey(t *testing.T, name string) string {
	var key any
	var err error
	if name == "wise" {
		key, err = rsa.GenerateKey(rand.Reader, 2048)
	} else {
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	require.NoError(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	return base64.StdEncoding.EncodeToString(der)
}

// declare deploys an endpoint for each provider. Their events go to the topics all and minimal.
func declare(t *testing.T, changes string, names ...string) *harness.Deployment {
	var endpoints, families []string
	for _, name := range names {
		credentials := "hmac: {secrets: " + anySecret + "}"
		switch name {
		case "wise":
			credentials = "accounts: [2002 S2], signature: {public_keys: " + privateKey(t, name) + "}"
		case "sendgrid":
			credentials = "signature: {public_keys: " + privateKey(t, name) + "}"
		case "adyen":
			credentials += ", basic: {username: adyen, password: " + anySecret + "}"
		case "square":
			credentials += ", url: 'https://hooks.example.com/webhooks/square'"
		}
		endpoints, families = append(endpoints, fmt.Sprintf("{name: %s, provider: %[1]s, %s}", name, credentials)), append(families, name+".other")
	}
	d := deploy(t, "limits: {body: 1MiB}\nendpoints: ["+strings.Join(endpoints, ", ")+"]\n"+changes)
	d.Write("topics.yaml", fmt.Sprintf(`defaults: {partitions: 1}
topics:
  - {name: all, families: [%s]}
  - {name: minimal, families: [%[1]s], redact: {preset: minimal}}
  - {name: quarantine, families: [quarantine]}`, strings.Join(families, ", ")))
	return d
}

func everyDeclared() (names []string) {
	for _, p := range registry.BuiltIn[len(registry.Native):] {
		names = append(names, p.Name)
	}
	return names
}

// playSamples sends each sample of each endpoint's provider once for every wanted answer.
func playSamples(t *testing.T, r *harness.Replica, at time.Time, want ...sender.Answer) (types []string) {
	for name, endpoint := range r.Setup().Endpoints {
		for _, kind := range endpoint.Provider.Catalog {
			step := sender.SampleStep(endpoint.Provider, provider.Sample{Name: kind.Name, Resource: "r1", Time: at})
			for _, want := range want {
				answer, err := r.Sender(name).Play(t.Context(), step)
				require.NoError(t, err)
				answer.ID, answer.Error = "", ""
				require.Equal(t, want, answer, "%s %s", name, kind.Name)
			}
			types = append(types, name+"."+kind.Name)
		}
	}
	return types
}

func attributeOf(events []schema.Event, of func(schema.Event) string) (values []string) {
	for _, e := range events {
		values = append(values, of(e))
	}
	return values
}

func TestEveryDeclaredSampleIsPublishedOnceWholeAndRedacted(t *testing.T) {
	d := declare(t, "", everyDeclared()...)
	types := playSamples(t, d.Start(), time.Now(), sender.Answer{Status: 200, Outcome: bridge.Published}, sender.Answer{Status: 200, Outcome: bridge.Duplicate})
	whole, minimal := d.Events("all"), d.Events("minimal")
	require.Equal(t, types, attributeOf(whole, func(e schema.Event) string { return e.Type }))
	require.Len(t, minimal, len(whole))
	for i, e := range minimal {
		require.NotContains(t, string(e.Data), "payer@example.com")
		e.Data, e.Redacted = whole[i].Data, !e.Redacted
		require.Equal(t, whole[i], e, "the preset keeps the source of every attribute")
	}
}

func TestEveryDeclaredSampleAndALongBatchOutlastAnOutage(t *testing.T) {
	d, at := declare(t, "buffer: {keys: "+anySecret+"}", everyDeclared()...), time.Now()
	r, repaired := refusing(d, "")
	types := playSamples(t, r, at, sender.Answer{Status: 503, Buffered: true})
	requireBuffered(t, r, "gocardless", gocardlessBatch(0, 600))
	awaitBuffer(d, int64(len(types))+600, 0)

	repaired.Store(true)
	awaitBuffer(d, 0, 0)
	playSamples(t, r, at, sender.Answer{Status: 200, Outcome: bridge.Duplicate})
	events := d.Events("all")
	require.Len(t, events, len(types)+600)
	require.Subset(t, attributeOf(events, func(e schema.Event) string { return e.Type + " " + string(e.Environment) }),
		[]string{"shopify.orders/paid sandbox", "adyen.refund sandbox"}, "headers and outer values are stored too")
}

func gocardlessBatch(from, to int) string {
	var items []string
	for n := from; n < to; n++ {
		items = append(items, fmt.Sprintf(`{"id":"EV%d","resource_type":"payments","action":"confirmed","links":{"payment":"PM%[1]d"}}`, n))
	}
	return `{"events":[` + strings.Join(items, ",") + `]}`
}

// choosy refuses the records whose key ends in 7, while it is set to.
type choosy struct {
	bridge.Publisher
	refuse *atomic.Bool
}

func (c choosy) Publish(ctx context.Context, record bridge.Record) error {
	if c.refuse.Load() && strings.HasSuffix(record.Key, "7") {
		return errors.New("refused")
	}
	return c.Publisher.Publish(ctx, record)
}

func TestAHalfPublishedBatchIsRefusedAndItsRetryPublishesTheRest(t *testing.T) {
	d, refuse := declare(t, noBuffer, "gocardless"), new(atomic.Bool)
	r := d.Start(func(p *bridge.Pipeline) { p.Publisher = choosy{p.Publisher, refuse} })
	refuse.Store(true)
	require.Equal(t, http.StatusServiceUnavailable, r.Post("gocardless", gocardlessBatch(0, 600)).Status)
	require.Len(t, d.Events("all"), 540)
	require.Less(t, r.Metric(`hookbus_batch_size_count{server="kafka"}`), 270.0, "items share their round trips")

	refuse.Store(false)
	r.Expect(bridge.Published, "gocardless", gocardlessBatch(0, 600))
	r.Expect(bridge.Published, "gocardless", gocardlessBatch(590, 610))
	r.Expect(bridge.Duplicate, "gocardless", gocardlessBatch(300, 605))
	r.Expect(bridge.Acknowledged, "gocardless", gocardlessBatch(0, 0))
	item := strings.TrimSuffix(strings.TrimPrefix(gocardlessBatch(610, 611), `{"events":[`), "]}")
	r.Expect(bridge.Published, "gocardless", `{"events":[`+item+","+item+`]}`)

	subjects := map[string]bool{}
	for _, e := range d.Events("all") {
		require.False(t, subjects[e.Subject], e.Subject)
		subjects[e.Subject] = true
	}
	require.Len(t, subjects, 611)
}

func TestProvidersGetTheRepliesThatTheyExpect(t *testing.T) {
	d := declare(t, "", "slack", "adyen")
	r := d.Start()
	post := func(endpoint, body string, change func(http.Header)) string {
		request, err := r.Sender(endpoint).Request(t.Context(), []byte(body))
		require.NoError(t, err)
		change(request.Header)
		response, err := r.Client.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return fmt.Sprint(response.StatusCode, " ", response.Header.Get("Content-Type"), " ", string(text))
	}
	const challenge, refused = `{"type":"url_verification","challenge":"<b>3eZbrw"}`, `401 application/json {"received":false,"error":"unauthorized"}`
	require.Equal(t, "200 text/plain; charset=utf-8 <b>3eZbrw", post("slack", challenge, func(http.Header) {}))
	require.Equal(t, refused, post("slack", challenge, func(h http.Header) { h.Set("X-Slack-Signature", "v0="+strings.Repeat("0", 64)) }))
	require.Empty(t, append(d.Events("all"), d.Events("quarantine")...))

	payment := harness.Sample(d.Setup().Endpoints["adyen"].Provider, "authorisation", "P1")
	require.Equal(t, refused, post("adyen", payment, func(h http.Header) { h.Del("Authorization") }))
	for range 2 {
		require.Equal(t, "200 text/plain; charset=utf-8 [accepted]", post("adyen", payment, func(http.Header) {}))
	}
	require.Len(t, d.Events("all"), 1)
}

func TestWisesOtherCustomersCannotPublish(t *testing.T) {
	d := declare(t, "", "wise")
	r := d.Start()
	event := func(name, subscription, data string) string {
		return `{"event_type":"` + name + `","subscription_id":"` + subscription + `","data":` + data + `}`
	}
	r.Expect(bridge.Published, "wise", event("transfers#state-change", "s1", `{"resource":{"id":1,"profile_id":2002}}`))
	r.Expect(bridge.Published, "wise", event("profiles#state-change", "s1", `{"resource":{"id":2002}}`))
	r.Expect(bridge.Published, "wise", event("users#state-change", "s2", `{"resource":{"id":1}}`))
	r.Expect(bridge.Acknowledged, "wise", event("transfers#state-change", "s1", `{"resource":{"id":0,"profile_id":0}}`))
	r.Expect(bridge.Quarantined, "wise", event("", "s1", `{"resource":{"id":1,"profile_id":2002}}`))
	for _, body := range []string{
		event("transfers#state-change", "s9", `{"resource":{"id":2002,"profile_id":9009}}`),
		event("users#state-change", "s9", `{"resource":{"id":2002}}`), "not JSON",
	} {
		require.Equal(t, http.StatusUnauthorized, r.Post("wise", body).Status, body)
	}
	require.EqualValues(t, 3, r.Metric(`hookbus_auth_failures_total{endpoint="wise",reason="account"}`))
	require.Len(t, append(d.Events("all"), d.Events("quarantine")...), 4)

	body := event("transfers#state-change", "s9", `{"resource":{"profile_id":9009}}`)
	request, err := r.Sender("wise").Request(t.Context(), []byte(body))
	require.NoError(t, err)
	explained := d.Run("verify", "wise", d.Write("body.json", body), "--header", "X-Signature-SHA256: "+request.Header.Get("X-Signature-SHA256"))
	requireFails(t, explained, "the account is not listed")
	require.Contains(t, explained.Stdout, `the event is of the account "9009"`)
}

// keyed reports the key of each claim.
type keyed struct {
	bridge.Deduper
	keys chan bridge.Key
}

func (k keyed) Claim(ctx context.Context, key bridge.Key) (bridge.Claim, error) {
	k.keys <- key
	return k.Deduper.Claim(ctx, key)
}

func TestAnEventIsRememberedForAsLongAsItsProviderRetries(t *testing.T) {
	d, keys := declare(t, "", "adyen"), make(chan bridge.Key, 1)
	r := d.Start(func(p *bridge.Pipeline) { p.Dedupe = keyed{p.Dedupe, keys} })
	r.Expect(bridge.Published, "adyen", string(d.Setup().Endpoints["adyen"].Provider.Sample(provider.Sample{Name: "refund", Time: time.Now().AddDate(0, 0, -20)}).Body))
	require.Equal(t, schema.DedupeFirst, d.Events("all")[0].Dedupe)
	key, redis := <-keys, servers.Get(t).Redis(t)
	// Which of the two names is in use depends on whether the bridge saw the topics missing.
	first, later := dedupe.KeyName("", key), dedupe.KeyName("", key, key.TopicIDs[d.Prefix+"all"], key.TopicIDs[d.Prefix+"minimal"])
	require.Eventually(t, func() bool {
		return max(redis.TTL(t.Context(), first).Val(), redis.TTL(t.Context(), later).Val()) > 30*24*time.Hour
	}, harness.Patience, harness.Tick)
}

func TestARewardThatComesAgainAfterItsRetriesIsPublished(t *testing.T) {
	d := deploy(t, "")
	var pipeline *bridge.Pipeline
	r, body := d.Start(func(p *bridge.Pipeline) { pipeline = p }), reward("r")
	receivedAgo := func(age time.Duration) bridge.Outcome {
		ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
		defer cancel()
		payload := bridge.Payload{Endpoint: d.Setup().Endpoints["paylead"], Body: []byte(body), Received: time.Now().Add(-age)}
		return pipeline.Ingest(ctx, bridge.Parse(payload))[0].Outcome
	}
	const lasts = 25*time.Hour + 2*time.Minute
	require.Equal(t, bridge.Published, receivedAgo(lasts-time.Second))
	require.Eventually(t, func() bool { return r.Post("paylead", body).Outcome == bridge.Published }, harness.Patience, harness.Tick)
	r.Expect(bridge.Duplicate, "paylead", body)
	events := d.Events("rest")
	require.Len(t, events, 2)
	require.WithinDuration(t, events[0].IDExpires, events[1].RecordedTime, harness.Patience)

	// One that was stored for days is no copy of these.
	require.Equal(t, bridge.Published, receivedAgo(72*time.Hour))
}

func TestACorrectedDeclarationIsReloadedAndRedrivesItsItems(t *testing.T) {
	const acme = `name: acme
retries: 1d
each: "items[]"
verify: {signature: {from: "header:X-Signature", encoding: hex}}
event: {id: id, type: %s, account: "header:X-Shop", live: "outer:live"}
`
	d := declare(t, "providers: [acme.yaml]", "acme")
	d.Write("acme.yaml", fmt.Sprintf(acme, "type"))
	r := d.Start()
	s := r.Sender("acme")
	s.Header = http.Header{"X-Shop": {"a&b"}, "X-Other": {"not kept"}}
	const batch = `{"live":true,"items":[{"id":1,"type":"paid"},{"id":2,"kind":"refunded"}]}`
	_, err := s.Send(t.Context(), []byte(batch))
	require.NoError(t, err)
	require.Equal(t, "x-shop=a%26b&batch=item&batch.live=true", d.Events("quarantine")[0].Headers)

	d.Write("acme.yaml", fmt.Sprintf(acme, "[type, kind"))
	r.AwaitLog("reload failed")
	d.Write("acme.yaml", fmt.Sprintf(acme, "[type, kind]"))
	r.AwaitLog("configuration reloaded")
	require.Contains(t, d.Must("redrive", "--execute"), "1 published")
	e := d.Events("all")[1]
	require.Equal(t, []any{"acme.refunded", "a&b", schema.EnvironmentLive, `{"id":2,"kind":"refunded"}`}, []any{e.Type, e.Account, e.Environment, string(e.Data)})

	answer, err := s.Send(t.Context(), []byte(batch))
	require.NoError(t, err)
	require.Equal(t, bridge.Duplicate, answer.Outcome)
}

func TestTheProvidersCommandsNeedNoServers(t *testing.T) {
	d := deploy(t, "providers: [mine.yaml]")
	shown := harness.Command(t, d.Dir, "providers", "show", "GitHub").Stdout
	d.Write("mine.yaml", strings.Replace(shown, "name: github", "name: gitea", 1))
	require.Regexp(t, `(?s)adyen +built in +hmac and a second credential.*gitea +your file +hmac +issue, code, check, other`, d.Must("providers"))
	require.Contains(t, d.Must("providers", "test", "mine.yaml"), "gitea.pull_request.opened")

	d.Write("a.body", `{"action":"opened"}`)
	d.Write("a.headers", "\uFEFFx-github-event: issues\r\nx-github-delivery: 1\r\n")
	d.Write("b.json", `{}`)
	output := d.Run("providers", "test", "github", "a.body", "a.body", "b.json")
	require.Equal(t, 1, output.Code)
	require.Regexp(t, `(?s)github.issues.opened.*A duplicate of a.body.*b.json.*Quarantined, as the body has no recognisable event type`, output.Stdout)
	require.Contains(t, d.Run("providers", "test", "github", "a.body", "--secret", "s").Stdout, "the X-Hub-Signature-256 header is missing")

	d.Write("mine.yaml", strings.Replace(shown, "name: github", "name: yuno", 1))
	require.Contains(t, d.Run("providers").Stderr, "providers[0]: mine.yaml: name: yuno is written in Go")
}

func TestAnEndpointIsRefusedIfItWouldLoseOrLetThroughEvents(t *testing.T) {
	d := deploy(t, fmt.Sprintf(`endpoints:
  - {name: a, provider: adyen, hmac: {secrets: %s}, basic: {username: adyen, password: password}}
  - {name: s, provider: sendgrid, signature: {public_keys: %s}}
  - {name: w, provider: wise, signature: {public_keys: %s}}
  - {name: g, provider: github, hmac: {secrets: %[1]s}, accounts: mine}`, anySecret, privateKey(t, "sendgrid"), privateKey(t, "wise")))
	output := d.Run("providers").Stderr
	require.Contains(t, output, "endpoints[0].basic.password[0]: could be guessed")
	require.Contains(t, output, "endpoints[2].accounts: wise signs for all its customers with one key")
	require.Contains(t, output, "endpoints[3].accounts: has no effect")
	require.Contains(t, output, "endpoints[1].provider: sendgrid sends bodies that the limit of 512 KiB would refuse; set limits: {body: 1.0 MiB}")
}
