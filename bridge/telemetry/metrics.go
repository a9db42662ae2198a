package telemetry

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// Metrics is the Prometheus metrics. Every label value comes from the
// configuration or from a fixed set, never from a sender.
type Metrics struct {
	registry *prometheus.Registry
	vectors  []*prometheus.MetricVec
	expected bridge.Endpoints

	deliveries, published, failures, matches, reloads *prometheus.CounterVec
	buffered, notBuffered, drained, recovered         *prometheus.CounterVec
	lastEvent                                         *prometheus.GaugeVec
	batches, age                                      *prometheus.HistogramVec
	duration                                          prometheus.Histogram
	late, stalled, displaced                          prometheus.Counter
	throttled                                         prometheus.Counter
	stages                                            [bridge.StageCount]prometheus.Observer
}

func newMetrics(version string, up func(bridge.Server) bool) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(prometheus.WrapRegistererWithPrefix("hookbus_", registry))
	var vectors []*prometheus.MetricVec
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		vector := with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
		vectors = append(vectors, vector.MetricVec)
		return vector
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		vector := with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
		vectors = append(vectors, vector.MetricVec)
		return vector
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		vector := with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
		vectors = append(vectors, vector.MetricVec)
		return vector
	}
	latency := []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

	m := &Metrics{
		registry:    registry,
		deliveries:  counter("deliveries_total", "Deliveries by outcome. The family is empty before authentication.", "endpoint", "family", "outcome"),
		published:   counter("published_total", "Published events, by what was known of earlier copies.", "endpoint", "dedupe"),
		failures:    counter("auth_failures_total", "Failed authentications.", "endpoint", "reason"),
		matches:     counter("secret_matches_total", "Authentic deliveries, by the index of the configured secret that matched.", "endpoint", "credential", "index"),
		reloads:     counter("config_reloads_total", "Reloads of the configuration.", "result"),
		late:        counter("late_answers_total", "Answers to authentic deliveries that were written after kafka.timeout.").WithLabelValues(),
		stalled:     counter("stalled_seconds_total", "Time for which the system did not run the process, in stalls of 50 ms or more.").WithLabelValues(),
		displaced:   counter("connections_displaced_total", "Connections closed to make room for others.").WithLabelValues(),
		buffered:    counter("buffer_stored_total", "Refused events that the buffer took, retries included.", "endpoint"),
		notBuffered: counter("buffer_refusals_total", "Refused events that the buffer did not take.", "endpoint", "reason"),
		recovered:   counter("buffer_recovered_total", "Events that were rejected, and proved authentic when the secrets changed.", "endpoint", "outcome"),
		drained:     counter("buffer_drained_total", "Events that left the buffer because Kafka has them.", "endpoint", "outcome"),
		lastEvent:   gauge("last_event_timestamp_seconds", "When the endpoint last had an authentic delivery; 0 if it has had none since the start.", "endpoint"),
		batches:     histogram("batch_size", "Items in one round trip.", prometheus.ExponentialBuckets(1, 2, 11), "server"),
		age: histogram("payload_age_seconds", "Time from a published event's payload time to its receipt.",
			[]float64{1, 5, 30, 120, 600, 3600, 6 * 3600, 86400, 4 * 86400, 10 * 86400}, "endpoint"),
		duration: histogram("delivery_duration_seconds", "Time from the receipt of an authentic delivery until its answer is written.", latency).WithLabelValues().(prometheus.Histogram),
	}
	m.throttled = counter("kafka_throttled_seconds_total", "Time for which brokers have told the bridge to send nothing, as it was over a quota.").WithLabelValues()
	stages := histogram("stage_duration_seconds", "Time in each stage of the pipeline.", latency, "stage")
	for stage := range bridge.StageCount {
		m.stages[stage] = stages.WithLabelValues(stage.String())
	}
	for _, server := range []bridge.Server{bridge.Kafka, bridge.Redis} {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: string(server) + "_up", Help: "Whether the last round trip succeeded."}, func() float64 {
			if up(server) {
				return 1
			}
			return 0
		})
	}
	gauge("build_info", "Always 1.", "version").WithLabelValues(version).Set(1)
	m.reloads.WithLabelValues("failed")
	m.vectors = vectors
	return m
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Expect starts the endpoints' series at zero, as Prometheus does not see the
// first increase of a series that begins with it. It ends those of
// the endpoints that have been removed. It is for one goroutine.
func (m *Metrics) Expect(endpoints bridge.Endpoints) {
	for name := range m.expected {
		if endpoints[name] == nil {
			for _, vector := range m.vectors {
				vector.DeletePartialMatch(prometheus.Labels{"endpoint": name})
			}
		}
	}
	m.expected = endpoints
	for name, endpoint := range endpoints {
		m.lastEvent.WithLabelValues(name)
		m.expectBuffer(name)
		m.published.WithLabelValues(name, string(schema.DedupeUnchecked))
		m.deliveries.WithLabelValues(name, provider.FamilyQuarantine, string(bridge.Quarantined))
		for _, outcome := range []bridge.Outcome{bridge.Rejected, bridge.TooLarge, bridge.Unavailable} {
			m.deliveries.WithLabelValues(name, "", string(outcome))
		}
		for _, family := range endpoint.Provider.FamilyNames() {
			m.deliveries.WithLabelValues(name, family, string(bridge.Published))
			m.deliveries.WithLabelValues(name, family, string(bridge.Unavailable))
		}
	}
}

// CountDroppedLines exposes the number of lines that the log has lost.
func (m *Metrics) CountDroppedLines(count func() int64) {
	options := prometheus.CounterOpts{Name: "hookbus_log_lines_dropped_total", Help: "Log lines lost because their reader was too slow, or gone."}
	m.registry.MustRegister(prometheus.NewCounterFunc(options, func() float64 { return float64(count()) }))
}

// Reloaded counts a reload.
func (m *Metrics) Reloaded(err error) {
	result := "applied"
	if err != nil {
		result = "failed"
	}
	m.reloads.WithLabelValues(result).Inc()
}

func (m *Metrics) countRefused(report *bridge.Report) {
	endpoint := endpointName(report)
	m.deliveries.WithLabelValues(endpoint, "", string(report.Outcome())).Inc()
	if rejection, ok := errors.AsType[*bridge.Rejection](report.Err); ok {
		m.failures.WithLabelValues(endpoint, rejection.Reason).Inc()
	}
}

func (m *Metrics) countDelivery(report *bridge.Report) {
	endpoint := report.Endpoint.Name
	m.lastEvent.WithLabelValues(endpoint).Set(float64(report.Received.UnixMilli()) / 1000)
	for credential, position := range report.Matched {
		if position > 0 {
			m.matches.WithLabelValues(endpoint, bridge.Credential(credential).String(), strconv.Itoa(position-1)).Inc()
		}
	}
	if len(report.Results) == 0 { // Otherwise each event is counted.
		m.deliveries.WithLabelValues(endpoint, "", string(report.Outcome())).Inc()
	}
	for stage, interval := range report.Stages() {
		m.stages[stage].Observe(interval.To.Sub(interval.From).Seconds())
	}
}

func (m *Metrics) countEvent(result *bridge.Result) {
	event, endpoint := result.Event, result.Event.Payload.Endpoint.Name
	m.deliveries.WithLabelValues(endpoint, event.Family, string(result.Outcome)).Inc()
	m.countBuffering(endpoint, result)
	m.countPublished(endpoint, result)
}

func (m *Metrics) countPublished(endpoint string, result *bridge.Result) {
	if event := result.Event; result.Outcome == bridge.Published {
		m.published.WithLabelValues(endpoint, string(event.Dedupe)).Inc()
		if event.Ordered() {
			m.age.WithLabelValues(endpoint).Observe(max(event.RecordedTime.Sub(event.Time), 0).Seconds())
		}
	}
}
