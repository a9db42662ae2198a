package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestSignalsTellWhatHappenedAndNothingOfSecretsOrPayloads(t *testing.T) {
	d, spans := deploy(t, fmt.Sprintf(`{log: {level: debug}, endpoints: [{name: yuno, provider: yuno, hmac: {secrets: %[1]q}, api: %s},
		{name: paylead, provider: paylead, hmac: {secrets: %[1]q}}]}`, harness.Secret, servers.StartYuno(t).API)), new(servers.Log)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(spans, r.Body) }))
	t.Cleanup(collector.Close)
	r := d.Serve("OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL)

	body := harness.Payment("payment-1")
	r.Expect(bridge.Published, "yuno", body)
	r.Expect(bridge.Duplicate, "yuno", body)
	r.Expect(bridge.Quarantined, "yuno", body[:len(body)-9])
	r.Expect(bridge.Published, "yuno", `{"type_event":"coined.by\"sender","data":{"id":"coined"}}`)
	require.Equal(t, 401, status(t, r, signedWith(t, "wrong")))
	const parent = "00-0af7651916cd43dd8448eb211c80319c-"
	require.Equal(t, 200, status(t, r, func(q *http.Request) { q.Header.Set("traceparent", parent+"b7ad6b7169203331-01") }))

	for series, want := range map[string]float64{
		`hookbus_deliveries_total{endpoint="yuno",family="payment",outcome="published"}`:      2,
		`hookbus_deliveries_total{endpoint="yuno",family="payment",outcome="duplicate"}`:      1,
		`hookbus_deliveries_total{endpoint="yuno",family="other",outcome="published"}`:        1,
		`hookbus_deliveries_total{endpoint="yuno",family="quarantine",outcome="quarantined"}`: 1,
		`hookbus_auth_failures_total{endpoint="yuno",reason="signature_mismatch"}`:            1,
		`hookbus_secret_matches_total{credential="hmac",endpoint="yuno",index="0"}`:           5,
		`hookbus_stage_duration_seconds_count{stage="publish"}`:                               4,
		`hookbus_stage_duration_seconds_count{stage="claim"}`:                                 3,
		`hookbus_payload_age_seconds_count{endpoint="yuno"}`:                                  2,
		`hookbus_last_event_timestamp_seconds{endpoint="paylead"}`:                            0,
		`hookbus_kafka_up`: 1, `hookbus_redis_up`: 1,
	} {
		require.Equal(t, want, r.Metric(series), series)
	}
	_, metrics := r.Get("/metrics")
	require.NotContains(t, metrics, "coined")
	sync := r.Sync(servers.SQLite(t))
	require.Eventually(t, func() bool { return sync.Metric(`hookbus_sync_overdue_payments{provider="yuno"}`) >= 0 }, harness.Patience, harness.Tick)
	_, ofSync := sync.Get("/metrics")
	metrics += ofSync
	forwarder, service := d.At("", servers.FreeAddress()), httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(service.Close)
	process := servers.StartProcess(t, nil, servers.Hookbus(t), "forward", "--config", d.File, "--admin-listen", forwarder.Admin,
		"--group", d.Prefix+"g", "--topic", "payment", "--url", service.URL)
	require.NoError(t, process.Await(servers.Listening(forwarder.Admin)))
	awaitMetric(forwarder, `hookbus_forward_events_total{outcome="handled"}`, 2)
	_, ofForward := forwarder.Get("/metrics")
	for _, file := range []string{"alerts.yaml", "grafana.json"} {
		text, err := os.ReadFile(filepath.Join(servers.Root(), "deploy", "hookbus", file))
		require.NoError(t, err)
		for _, name := range regexp.MustCompile(`hookbus_\w+`).FindAllString(string(text), -1) {
			require.Contains(t, metrics+ofForward, "\n"+name, "%s uses it", file)
		}
	}
	page, err := os.ReadFile(filepath.Join(servers.Root(), "docs", "monitoring.md"))
	require.NoError(t, err)
	exposed := regexp.MustCompile(`# TYPE hookbus_(?:sync_)?(\w+)`).FindAllStringSubmatch(metrics, -1)
	require.NotEmpty(t, exposed)
	for _, name := range exposed {
		require.True(t, strings.Contains(string(page), "`"+name[1]+"`"), "docs/monitoring.md lacks %s", name[1])
	}

	require.Zero(t, r.Process.Stop(syscall.SIGTERM))
	for line := range strings.Lines(r.Log()) {
		require.True(t, json.Valid([]byte(line)), line)
	}
	require.Contains(t, r.Log(), `"outcome":"duplicate","type":"yuno.payment.purchase","subject":"payment-1"`)
	require.Regexp(t, `(?s)webhook yuno.*payment-1`, spans.String())
	require.Contains(t, spans.String(), "claim")
	require.NotRegexp(t, `(?i)`+harness.Secret+`|cardholder|order-20417|1249\.9|SUCCEEDED","sub`, r.Log()+metrics+spans.String())

	var continued int
	for _, record := range servers.Records(t, d.Kafka, d.Prefix+"payment") {
		require.Len(t, record.Headers, 2)
		require.Regexp(t, `^traceparent 00-[0-9a-f]{32}-[0-9a-f]{16}-01$`, record.Headers[1].Key+" "+string(record.Headers[1].Value))
		continued += strings.Count(string(record.Headers[1].Value), parent)
	}
	require.Equal(t, 1, continued)
}
