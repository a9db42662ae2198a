package telemetry

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

var endpoint = &bridge.Endpoint{Name: "live", Provider: yuno.Provider}

// observed is telemetry, with what it has put out.
type observed struct {
	*Telemetry
	t     *testing.T
	lines servers.Log
}

func observe(t *testing.T) *observed {
	o := &observed{t: t}
	var err error
	o.Telemetry, err = New(t.Context(), slog.New(slog.NewJSONHandler(&o.lines, nil)), "test")
	require.NoError(t, err)
	return o
}

func (o *observed) exposed() string {
	recorder := httptest.NewRecorder()
	o.Handler().ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return recorder.Body.String()
}

func (o *observed) metric(series string) float64 {
	value, err := servers.Metric(o.exposed(), "hookbus_"+series)
	require.NoError(o.t, err, series)
	return value
}

func (o *observed) logged(text string) int { return strings.Count(o.lines.String(), text) }

func delivered(body string, outcome bridge.Outcome, err error) bridge.Report {
	now := time.Now()
	events := bridge.Parse(bridge.Payload{Endpoint: endpoint, Body: []byte(body), Received: now})
	return bridge.Report{
		Request: bridge.Request{Endpoint: endpoint, Received: now}, Authentic: true, Verified: now, Parsed: now,
		Results: []bridge.Result{{Event: &events[0], Outcome: outcome, Err: err}},
	}
}

func TestRejectionsAreLoggedAtABoundedRateAndAllCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := observe(t)
		reject := func() {
			request := httptest.NewRequest(http.MethodPost, "/made-up"+strings.Repeat("x", 1000), nil)
			o.Ended(&bridge.Report{Request: bridge.Request{HTTP: request}, Err: &bridge.Rejection{Reason: "unknown_endpoint"}})
		}
		for range 100 {
			reject()
		}
		require.Equal(t, 20, o.logged("\n"))
		time.Sleep(time.Second)
		reject()
		require.Equal(t, 1, o.logged(`"suppressed":80`))
		require.Zero(t, o.logged(strings.Repeat("x", 81)))
		require.EqualValues(t, 101, o.metric(`auth_failures_total{endpoint="",reason="unknown_endpoint"}`))
		require.NotContains(t, o.exposed(), "made-up")
	})
}

func TestEveryRefusedDeliveryIsLoggedWithoutItsPayload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := observe(t)
		report := delivered(`{"type_event":"made.up","data":{"id":"p1","email":"private"}}`, bridge.Unavailable, errors.New("no leader"))
		time.Sleep(2 * time.Second)
		for range 100 {
			o.Ended(&report)
		}
		require.Equal(t, 100, o.logged(`"level":"ERROR","msg":"delivery refused","endpoint":"live","outcome":"unavailable","type":"yuno.made.up","subject":"p1"`))
		require.Equal(t, 100, o.logged(`"error":"no leader"`))
		require.Equal(t, 100, o.logged(`"duration_ms":2000`))
		require.Zero(t, o.logged("private"))
		require.EqualValues(t, 100, o.metric(`deliveries_total{endpoint="live",family="other",outcome="unavailable"}`))
		require.NotContains(t, o.exposed(), "made.up")
	})
}

func TestADeliveryWithoutEventsIsCounted(t *testing.T) {
	o := observe(t)
	o.Ended(&bridge.Report{Request: bridge.Request{Endpoint: endpoint}, Authentic: true})
	require.EqualValues(t, 1, o.metric(`deliveries_total{endpoint="live",family="",outcome="acknowledged"}`))
}

func TestSeriesThatAlertsWatchStartAtZero(t *testing.T) {
	o := observe(t)
	o.Expect(bridge.Endpoints{endpoint.Name: endpoint})
	for _, series := range []string{
		`deliveries_total{endpoint="live",family="payment",outcome="unavailable"}`,
		`deliveries_total{endpoint="live",family="quarantine",outcome="quarantined"}`,
		`deliveries_total{endpoint="live",family="",outcome="rejected"}`,
		`published_total{dedupe="unchecked",endpoint="live"}`,
		`config_reloads_total{result="failed"}`, "late_answers_total", "connections_displaced_total",
	} {
		require.Zero(t, o.metric(series), series)
	}
}

func TestAnOutageIsLoggedOnceAndSoIsItsEnd(t *testing.T) {
	o := observe(t)
	require.False(t, o.Up(bridge.Kafka), "it has not been reached yet")
	for range 50 {
		o.Exchanged(bridge.Kafka, 1, errors.New("refused"))
		o.Exchanged(bridge.Redis, 1, nil)
	}
	require.Equal(t, []float64{0, 1}, []float64{o.metric("kafka_up"), o.metric("redis_up")})
	o.Exchanged(bridge.Kafka, 0, nil)
	o.Exchanged(bridge.Kafka, 0, nil)
	require.True(t, o.Up(bridge.Kafka))
	require.Equal(t, []int{1, 1}, []int{o.logged("server is failing"), o.logged("server has recovered")})
}

func TestOnlyTheStallsDuringADeliveryCountTowardIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s stalls
		after := func(d time.Duration) time.Duration {
			time.Sleep(d)
			return s.beat(time.Now())
		}
		require.Zero(t, after(time.Hour), "the first beat is never late")
		require.Zero(t, after(heartbeat+heartbeat/2))
		require.Equal(t, 3*time.Second, after(heartbeat+3*time.Second))
		received := time.Now().Add(-time.Second)
		require.Equal(t, time.Second, s.since(received))
		time.Sleep(heartbeat + 2*time.Second)
		require.Equal(t, 3*time.Second, s.since(received), "a stall counts before the beat that ends it")
		require.Equal(t, 2*time.Second, after(0))
		require.Equal(t, 3*time.Second, s.since(received))
	})
}

func TestTracingIsOffUntilAskedForAndNamesWhatItCannotDo(t *testing.T) {
	for _, name := range []string{"OTEL_TRACES_EXPORTER", "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"} {
		t.Setenv(name, "")
	}
	require.Zero(t, observe(t).Accepted(bridge.Payload{Endpoint: endpoint}))

	t.Setenv("OTEL_TRACES_EXPORTER", "zipkin")
	_, err := New(t.Context(), slog.Default(), "")
	require.ErrorContains(t, err, `OTEL_TRACES_EXPORTER: "zipkin" is not supported`)
	t.Setenv("OTEL_TRACES_EXPORTER", "otlp")
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
	_, err = New(t.Context(), slog.Default(), "")
	require.ErrorContains(t, err, "use http/protobuf or grpc")
}
