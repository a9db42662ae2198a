package e2e

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// status delivers a signed payment to the yuno endpoint, after a change to the request.
func status(t *testing.T, r *harness.Replica, change func(*http.Request)) int {
	s := r.Sender("yuno")
	request, err := s.Request(t.Context(), []byte(harness.Payment("p")))
	require.NoError(t, err)
	change(request)
	answer, _ := s.Do(request)
	return answer.Status
}

func signedWith(t *testing.T, value secret.Value) func(*http.Request) {
	methods, err := auth.New(auth.Options{HMAC: &auth.HMAC{Secrets: []secret.Value{value}}}, yuno.Provider.Signature)
	require.NoError(t, err)
	return func(request *http.Request) {
		reader, _ := request.GetBody()
		body, _ := io.ReadAll(reader)
		assert.NoError(t, methods.Sign(request, body))
	}
}

func TestStrangersGet401PublishNothingAndCannotFloodTheLog(t *testing.T) {
	d := deploy(t, "")
	r, began := d.Start(), time.Now()
	for range 30 {
		require.Equal(t, 401, status(t, r, signedWith(t, "wrong")))
		require.Equal(t, 401, status(t, r, func(q *http.Request) { q.Header.Del("X-Hmac-Signature") }))
		for _, path := range []string{"/", "/webhooks", "/webhooks/", "/webhooks/yunos", "/webhooks/paylead", "/webhooks/yuno/../x", "/healthz", "/made\nup"} {
			require.Equal(t, 401, status(t, r, func(q *http.Request) { q.URL.Path = path }), path)
		}
	}
	require.Equal(t, 405, status(t, r, func(q *http.Request) { q.Method = http.MethodPut }))
	require.Empty(t, append(d.Events("payment"), d.Events("quarantine")...))
	require.LessOrEqual(t, strings.Count(r.Log(), "turned away"), 21+int(time.Since(began).Seconds()))
	require.EqualValues(t, 210, r.Metric(`hookbus_auth_failures_total{endpoint="",reason="unknown_endpoint"}`))
}

// open sends the start of a request whose signature looks right, and leaves it there.
func open(t *testing.T, address, rest string) net.Conn {
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(harness.Patience)))
	_, _ = fmt.Fprint(conn, "POST /webhooks/yuno HTTP/1.1\r\nHost: x\r\nX-Hmac-Signature: ", strings.Repeat("0", 64), "\r\n", rest)
	return conn
}

func answerOn(conn net.Conn) string {
	line, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		return err.Error()
	}
	return strings.Fields(line)[1]
}

func TestOversizedAndSlowRequestsAreRefused(t *testing.T) {
	r := deploy(t, "limits: {body: 16KiB, header_timeout: 2s, body_timeout: 3s}").Start()
	slowHeader, slowBody := open(t, r.Address, ""), open(t, r.Address, "Content-Length: 10\r\n\r\n{")
	require.Equal(t, "413", answerOn(open(t, r.Address, "Content-Length: 100000000\r\n\r\n")), "it needs no byte of the body")
	require.Equal(t, "413", answerOn(open(t, r.Address, "Transfer-Encoding: chunked\r\n\r\n4001\r\n"+strings.Repeat("x", 16<<10+1)+"\r\n")))
	require.Equal(t, "401", answerOn(open(t, r.Address, "Transfer-Encoding: chunked\r\n\r\n4000\r\n"+strings.Repeat("x", 16<<10)+"\r\n0\r\n\r\n")))
	require.Equal(t, "431", answerOn(open(t, r.Address, "X-Pad: "+strings.Repeat("x", 24<<10)+"\r\n\r\n")))
	r.Expect(bridge.Quarantined, "yuno", strings.Repeat("x", 16<<10))
	require.Equal(t, 413, r.Post("yuno", strings.Repeat("x", 16<<10+1)).Status)
	require.Equal(t, "EOF", answerOn(slowHeader))
	require.Equal(t, "503", answerOn(slowBody))
}

func TestStrangersWhoNeverFinishCannotStarveAProvider(t *testing.T) {
	r := deploy(t, "limits: {in_flight: 2MiB, body_timeout: 10m}").Start()
	for _, size := range []int{512 << 10, 100 << 10, 8 << 10} {
		for range 2<<20/size + 8 {
			open(t, r.Address, fmt.Sprintf("Content-Length: %d\r\n\r\n%s", size, strings.Repeat(" ", size-1)))
		}
		// A body is safe from one of its own size for 250 ms, and nothing outside shows
		// its age. So wait until the last has been accepted, and then for longer than that.
		require.Equal(t, "413", answerOn(open(t, r.Address, "Content-Length: 100000000\r\n\r\n")))
		time.Sleep(750 * time.Millisecond)
		require.Eventually(t, func() bool { return r.Post("yuno", harness.Payment("p")).Status == 200 }, harness.Patience, harness.Tick)
		for range 20 {
			r.Expect(bridge.Published, "yuno", harness.Payment("p"))
		}
	}
	require.Positive(t, r.Metric(`hookbus_deliveries_total{endpoint="yuno",family="",outcome="unavailable"}`))
}

func TestUnderOverloadAnAuthenticDeliveryIsRefusedByName(t *testing.T) {
	d, relay := relayed(t, "{kafka: {RELAY}, limits: {body: 8KiB, in_flight: 256KiB}}")
	var waiting atomic.Int64
	r := d.Start(tripAt(func(point string) error {
		if point == "after claim" {
			waiting.Add(1)
		}
		return nil
	}))
	resume := relay.Stall()
	defer resume()
	var all sync.WaitGroup
	for range 16 {
		all.Go(func() { assert.Equal(t, 200, r.Post("yuno", harness.Payment(servers.Unique())).Status) })
	}
	require.Eventually(t, func() bool { return waiting.Load() == 16 }, harness.Patience, harness.Tick)
	require.Equal(t, 503, r.Post("yuno", harness.Payment("one-too-many")).Status)
	require.Regexp(t, `"subject":"one-too-many".*too many bytes are in flight`, r.Log())
	resume()
	all.Wait()
}

func TestForwardedAddressesCountOnlyFromTrustedProxies(t *testing.T) {
	const endpoints = "endpoints: [{name: yuno, provider: yuno, hmac: {secrets: s}, allow: [203.0.113.7]}]\n"
	from := func(chain string) func(*http.Request) {
		return func(q *http.Request) { q.Header.Set("X-Forwarded-For", chain) }
	}
	d := deploy(t, endpoints)
	require.Equal(t, 401, status(t, d.Start(), from("203.0.113.7")))
	d.Configure(endpoints + "trusted_proxies: [127.0.0.1, 10.1.0.0/16]")
	r := d.Start()
	for chain, want := range map[string]int{
		"203.0.113.7": 200, "198.51.100.1, 203.0.113.7, 10.1.2.3": 200,
		"203.0.113.7, 198.51.100.1": 401, "203.0.113.7, 10.2.0.1": 401, "": 401, "nonsense": 401,
	} {
		require.Equal(t, want, status(t, r, from(chain)), chain)
	}
}

func writePair(d *harness.Deployment, name string, pair tlsconfig.KeyPair) (cert, key string) {
	return d.Write(name+".crt", string(pair.Cert)), d.Write(name+".key", string(pair.Key))
}

func TestSendCanUseEveryMethodOnOneListener(t *testing.T) {
	issuer, authority := servers.NewIssuer(), servers.NewAuthority()
	t.Cleanup(issuer.Close)
	d := deploy(t, fmt.Sprintf(`tls: {cert: server.crt, key: server.key}
endpoints:
  - {name: yuno, provider: yuno, hmac: {secrets: a}, api_key: {keys: b, secrets: c}, allow: 127.0.0.0/8,
     oauth2: {issuer: %q, client_id: yuno, header: X-Token, token_url: "%[1]s/token", client_secret: %q}}
  - {name: lost, provider: yuno, oauth2: {issuer: %[1]q, audience: hookbus, jwks_url: "http://%[3]s"}}
  - {name: paylead, provider: paylead, hmac: {secrets: d, signed: "{timestamp}.{body}"}, basic: {username: e, password: f},
     headers: [{name: X-Api-Key, values: g}], mtls: {ca: ca.crt, subjects: paylead}}`, issuer.URL, servers.ClientSecret, servers.FreeAddress()))
	ca := d.Write("ca.crt", string(authority.PEM))
	writePair(d, "server", authority.Issue("bridge", time.Hour))
	r := d.Start()
	send := func(args ...string) string {
		return d.Run(append([]string{"send", "--url", "https://" + r.Address, "--ca", ca}, args...)...).Stdout
	}
	as := func(name string, signer *servers.Authority) string {
		cert, key := writePair(d, "client", signer.Issue(name, time.Hour))
		return send("paylead", "reward_created", "--cert", cert, "--key", key)
	}
	require.Contains(t, send("yuno", "payment.purchase"), "200 published")
	require.Contains(t, send("yuno", "payment.purchase", "--header", "X-Token: Bearer "+issuer.Token(map[string]any{"client_id": "x"})), "401")
	require.Contains(t, send("lost", "payment.purchase", "--header", "Authorization: Bearer "+issuer.Token(nil)), "503")
	require.Contains(t, as("paylead", authority), "200 published")
	require.Contains(t, as("stranger", authority), "401")
	require.Contains(t, as("paylead", servers.NewAuthority()), "401")
	require.Contains(t, send("paylead", "reward_created"), "401")
	require.Len(t, append(d.Events("payment"), d.Events("rest")...), 2)
}

func TestSecretsAndCertificatesRotateWithNoLostDelivery(t *testing.T) {
	config := func(secrets string) string {
		return "{tls: {cert: mount/tls.crt, key: mount/tls.key}, endpoints: [{name: yuno, provider: yuno, hmac: {secrets: [" + secrets + "]}}]}"
	}
	d, authority := deploy(t, config("'file:mount/secret', constant")), servers.NewAuthority()
	mount := func(version, value string) { // As Kubernetes does it.
		writePair(d, version+"/tls", authority.Issue(version, time.Hour))
		d.Write(version+"/secret", value+"\n")
		require.NoError(t, os.Symlink(version, filepath.Join(d.Dir, "next")))
		require.NoError(t, os.Rename(filepath.Join(d.Dir, "next"), filepath.Join(d.Dir, "mount")))
	}
	mount("first", "old")
	r := d.Serve()
	trust, err := tlsconfig.Client{CA: authority.PEM}.Config()
	require.NoError(t, err)
	r.Client.Transport.(*http.Transport).TLSClientConfig = trust
	served := func() string {
		conn, err := tls.Dial("tcp", r.Address, trust)
		require.NoError(t, err)
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].Subject.CommonName
	}
	var done atomic.Bool
	var traffic sync.WaitGroup
	traffic.Go(func() {
		for !done.Load() && assert.Equal(t, 200, status(t, r, signedWith(t, "constant"))) {
			time.Sleep(10 * time.Millisecond)
		}
	})
	defer traffic.Wait()
	defer done.Store(true)
	state := func() []any {
		return []any{served(), status(t, r, signedWith(t, "old")), status(t, r, signedWith(t, "new"))}
	}

	require.Equal(t, []any{"first", 200, 401}, state())
	mount("second", "new")
	r.AwaitLog("configuration reloaded")
	require.Equal(t, []any{"second", 401, 200}, state())

	mount("third", "")
	r.AwaitLog(`"reload failed; the old configuration stays in force","error":"endpoints[0].hmac.secrets[0]: `)
	require.Equal(t, []any{"second", 401, 200}, state())
	r.Process.Signal(syscall.SIGHUP)
	require.Eventually(t, func() bool { return r.Metric(`hookbus_config_reloads_total{result="failed"}`) >= 2 }, harness.Patience, harness.Tick)

	d.Configure("{limits: {body: 1KiB}, " + config("old, new, constant")[1:])
	r.AwaitLog(`"some changes take a restart","keys":["limits"]`)
	require.Equal(t, []any{"third", 200, 200}, state())
	require.Positive(t, r.Metric(`hookbus_secret_matches_total{credential="hmac",endpoint="yuno",index="0"}`))
}

func TestAReloadCanAddATopic(t *testing.T) {
	d := deploy(t, "")
	r := d.Start()
	d.Write("topics.yaml", harness.FewTopics+"  - {name: payout, families: [yuno.payout], partitions: 1}")
	r.AwaitLog("configuration reloaded")
	require.Equal(t, r.Expect(bridge.Published, "yuno", harness.Sample(yuno.Provider, "payout.payout", "o")), d.Events("payout")[0].ID)
}
