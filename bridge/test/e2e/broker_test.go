package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// unsignedToken is a JWT of the kind that Kafka's built-in validator takes.
func unsignedToken(lifetime time.Duration) string {
	encode, now := base64.RawURLEncoding.EncodeToString, time.Now()
	claims := fmt.Sprintf(`{"sub":"bridge","iat":%d,"exp":%d}`, now.Add(min(lifetime, 0)-time.Minute).Unix(), now.Add(lifetime).Unix()+1)
	return encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(claims)) + "."
}

func TestOnABrokerWithTokensAndQuotas(t *testing.T) {
	t.Parallel()
	plain, controller, overSASL := servers.FreeAddress(), servers.FreeAddress(), servers.FreeAddress()
	root := kafka.Connection{Brokers: []string{plain}}
	client, err := root.NewClient("test")
	require.NoError(t, err)
	defer client.Close()
	startEmpty := func() *servers.Process {
		broker := servers.StartBroker(t, "5L6g3nShT-eMCtK--X86sw", fmt.Sprintf(`node.id=1
controller.quorum.voters=1@%[2]s
listeners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s,SASL://%[3]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_PLAINTEXT
sasl.enabled.mechanisms=OAUTHBEARER
listener.name.sasl.oauthbearer.sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";
connections.max.reauth.ms=4000`, plain, controller, overSASL))
		require.NoError(t, broker.Await(func() error { return client.Ping(t.Context()) }))
		return broker
	}
	broker := startEmpty()
	deploy := func(t *testing.T, changes string) *harness.Deployment {
		return harness.On(t, root, servers.Get(t).RedisURL, changes)
	}

	t.Run("sessions and tokens expire unnoticed", func(t *testing.T) {
		var issued atomic.Int64
		issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			issued.Add(1)
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":8}`, unsignedToken(8*time.Second))
		}))
		defer issuer.Close()
		d := deploy(t, fmt.Sprintf(`kafka: {brokers: %q, sasl: {mechanism: oauthbearer, token_url: %q, client_id: bridge, client_secret: s, extensions: [logicalCluster=lkc-1]}}`, overSASL, issuer.URL))
		r := d.Start()

		mechanism, err := consumer.OAuthBearer(consumer.OAuth{TokenURL: issuer.URL, ClientID: "ledger", ClientSecret: "s"})
		require.NoError(t, err)
		ctx, stop := context.WithCancel(t.Context())
		var handled atomic.Int64
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() {
			config := consumer.Config{Brokers: []string{overSASL}, SASL: mechanism, Group: d.Prefix + "ledger", Topics: []string{d.Prefix + "payment"}, Window: -1}
			assert.NoError(t, consumer.Run(ctx, config, func(context.Context, consumer.Event) error { handled.Add(1); return nil }))
		})

		sent := 0
		for tick := time.Tick(100 * time.Millisecond); issued.Load() < 8; sent++ { // Each client's first token has then expired.
			r.Expect(bridge.Published, "yuno", harness.Payment(fmt.Sprint(sent)))
			require.Less(t, sent, 1000, "the tokens are not renewed")
			<-tick
		}
		require.Eventually(t, func() bool { return handled.Load() == int64(sent) }, harness.Patience, harness.Tick)
		require.NotContains(t, r.Log(), "server is failing")
		require.Len(t, d.Events("payment"), sent)
		require.Contains(t, d.Must("lag"), d.Prefix+"ledger")
	})

	t.Run("a token comes from a file, and an expired one is refused", func(t *testing.T) {
		d := deploy(t, "")
		d.Configure(fmt.Sprintf(`kafka: {brokers: %q, sasl: {mechanism: oauthbearer, token_file: %q}}`, overSASL, d.Write("token", unsignedToken(-time.Minute))))
		requireFails(t, d.Run("serve"), "SASL_AUTHENTICATION_FAILED", "invalid_token")
		d.Write("token", unsignedToken(time.Hour)+"\r\n")
		d.Start().Expect(bridge.Published, "yuno", harness.Payment("p"))
	})

	t.Run("over its quota, what is refused is not written", func(t *testing.T) {
		setQuota := func(remove bool) {
			altered, err := kadm.NewClient(client).AlterClientQuotas(t.Context(), []kadm.AlterClientQuotaEntry{{
				Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: new(kafka.BridgeID)}},
				Ops:    []kadm.AlterClientQuotaOp{{Key: "producer_byte_rate", Value: 2000, Remove: remove}},
			}})
			require.NoError(t, err)
			require.NoError(t, altered[0].Err)
		}
		setQuota(false)
		defer setQuota(true)
		d := deploy(t, "")
		r, published := d.Start(), 0
		large := func() string {
			return strings.Replace(harness.Payment(servers.Unique()), "{", `{"padding":"`+strings.Repeat("x", 200_000)+`",`, 1)
		}
		for ; r.Post("yuno", large()).Status == http.StatusOK; published++ {
			require.Less(t, published, 100, "the quota never took effect")
		}
		r.AwaitLog("kafka is throttling this client for another")
		require.Contains(t, r.Log(), `"msg":"kafka is throttling the bridge"`)
		require.Positive(t, r.Metric("hookbus_kafka_throttled_seconds_total"))
		require.Len(t, d.Events("payment"), published)
	})

	t.Run("an event is published again to a cluster rebuilt under the same id", func(sub *testing.T) {
		d, body := deploy(sub, ""), harness.Payment("p")
		r := d.Start()
		r.Expect(bridge.Published, "yuno", body)
		r.Expect(bridge.Duplicate, "yuno", body)
		broker.Stop(os.Kill)
		startEmpty()
		r.Expect(bridge.Published, "yuno", body)
		r.Expect(bridge.Duplicate, "yuno", body)
		require.Len(sub, d.Events("payment"), 1)
	})
}
