package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

func TestASentEventReachesEveryCommandThatReads(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "off") // Or serve would tune the whole test process.
	t.Setenv("GOGC", "100")
	d := harness.New(t, "")
	t.Setenv("HOOKBUS_CONFIG", d.File)
	serve := start(t, "serve")
	url, admin := "http://"+serve.await(`"msg":"ready","listen":"(.*?)"`), serve.await(`"admin":"(.*?)"`)
	require.Equal(t, "ready\n", succeeds(t, "health", "--admin-listen", admin))

	fails(t, "Add --execute", "send", "yuno", "payment.purchase", "--id", "p2", "--url", url)
	sent := succeeds(t, "send", "yuno", "payment.purchase", "--id", "p1", "--retry", "--url", url, "--execute")
	require.Regexp(t, "^200 published .*\n200 duplicate .*\n$", sent)
	require.Regexp(t, `^\S+ \S+ +yuno.payment.purchase +p1 +SUCCEEDED .*\n$`, succeeds(t, "tail", "--since", "1 hour ago", "--follow=false"))
	event, err := schema.Decode([]byte(succeeds(t, "trace", " p1\u00a0\n", "--topic", "Rest;\nPAYMENT ", "--json")))
	require.NoError(t, err)
	require.Equal(t, "p1", event.Subject)
	fails(t, `no event is about "p2"`, "trace", "p2")
	require.Regexp(t, `\nyuno +0 `, succeeds(t, "buffer"))
	require.Contains(t, succeeds(t, "redrive"), "0 recognised, 0 not.")

	var received servers.Log
	handler := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&received, r.Body) }))
	t.Cleanup(handler.Close)
	group := servers.Unique()
	flags := []string{"forward", "--group", group, "--topic", "payment", "--url", handler.URL, "--window", "0", "--session-timeout", "30 sec"}
	fails(t, "--max-attempts needs --dead-letter-topic", append(flags, "--max-attempts", "2")...)
	fails(t, "hookbus publishes to "+d.Prefix+"rest", append(flags, "--dead-letter-topic", "rest")...)
	forward := start(t, flags...)
	require.Eventually(t, func() bool { return strings.Contains(received.String(), event.ID) }, harness.Patience, harness.Tick)
	require.Zero(t, forward.stop())

	require.Regexp(t, group+` +\S+payment +0 `, succeeds(t, "lag", "--group", group))
	require.Contains(t, succeeds(t, "replay", "--group", group, "--to", "earliest"), "1 events come again, and 0 are skipped.\nNothing was changed")
	require.Zero(t, serve.stop())
}

func TestSendNeedsNoExecuteForASandboxEndpoint(t *testing.T) {
	d := harness.New(t, fmt.Sprintf(`endpoints:
  - {name: live, provider: yuno, environment: live, hmac: {secrets: %s}}
  - {name: sandbox, provider: yuno, environment: sandbox, hmac: {secrets: %[1]s}}`, harness.Secret))
	flags := []string{"payment.purchase", "--config", d.File, "--url", "http://" + d.Start().Address}
	fails(t, "nothing was sent", append([]string{"send", "live"}, flags...)...)
	fails(t, "nothing was sent", "send", "sandbox", "payment.purchase", "--config", d.File, "--url", flags[4]+"/webhooks/live")
	succeeds(t, append([]string{"send", "sandbox"}, flags...)...)
	events := d.Events("payment")
	require.Len(t, events, 1)
	require.Equal(t, "/yuno/sandbox", events[0].Source)
}

func TestHealthFailsUnlessTheBridgeIsReady(t *testing.T) {
	draining := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	address := draining.Listener.Addr().String()
	fails(t, "not ready: /readyz answered 503", "health", "--admin-listen", address)
	draining.Close()
	fails(t, "connection refused", "health", "--admin-listen", address)
}

func TestDevShowsWarningsThatMatterAndNoOthers(t *testing.T) {
	file := write(t, "hookbus.yaml", "{listen: '127.0.0.1:0', admin: {listen: '127.0.0.1:0'}}")
	dev := start(t, "dev", "--config", file, "--kafka-listen", "127.0.0.1:0", "--data-dir", t.TempDir())
	url := dev.await(`--url (\S+)`)
	t.Setenv("HOOKBUS_YUNO_HMAC_SECRET", harness.Secret)
	fails(t, "did not take the delivery", "send", "yuno", "payment.purchase", "--url", url)
	dev.await(`rejected +/webhooks/yuno`)

	require.NoError(t, os.WriteFile(file+".new", []byte("{listen: '127.0.0.1:0', admin: {listen: '127.0.0.1:0'}, kafka: {timeout: 1s}}"), 0o600))
	require.NoError(t, os.Rename(file+".new", file))
	dev.await(`some changes take a restart.*kafka.timeout`)
	require.Zero(t, dev.stop())
	require.Equal(t, 1, strings.Count(dev.output.String(), "WARN"))
}
