package telemetry

import (
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/buffer"
)

// Why an event was not buffered, as a label.
const (
	refusedFull  = "full"
	refusedNoKey = "no_key"
	refusedRedis = "redis"
)

func (m *Metrics) expectBuffer(endpoint string) {
	m.buffered.WithLabelValues(endpoint)
	for _, reason := range []string{refusedFull, refusedNoKey, refusedRedis} {
		m.notBuffered.WithLabelValues(endpoint, reason)
	}
}

// countBuffering counts what the buffer made of an event that Kafka did not take.
func (m *Metrics) countBuffering(endpoint string, result *bridge.Result) {
	switch err := result.BufferErr; {
	case result.Buffered:
		m.buffered.WithLabelValues(endpoint).Inc()
	case err == nil, errors.Is(err, buffer.ErrOff):
	case errors.Is(err, buffer.ErrFull):
		m.notBuffered.WithLabelValues(endpoint, refusedFull).Inc()
	case errors.Is(err, buffer.ErrNoKey):
		m.notBuffered.WithLabelValues(endpoint, refusedNoKey).Inc()
	default:
		m.notBuffered.WithLabelValues(endpoint, refusedRedis).Inc()
	}
}

// WatchBuffer adds the gauges of a buffer, and returns its observer.
func (t *Telemetry) WatchBuffer(status func() *buffer.Status) buffer.Observer {
	t.registry.MustRegister(bufferGauges(status))
	return &bufferObserver{telemetry: t, failures: NewLimited(t.log), last: new(buffer.Status)}
}

type bufferObserver struct {
	telemetry *Telemetry
	failures  *Limited
	last      *buffer.Status
}

// Drained implements buffer.Observer.
func (o *bufferObserver) Drained(result bridge.Result) {
	o.published(result, "buffered event", o.telemetry.drained)
}

// Recovered implements buffer.Observer.
func (o *bufferObserver) Recovered(result bridge.Result) {
	o.published(result, "rejected event", o.telemetry.recovered)
}

func (o *bufferObserver) published(result bridge.Result, what string, counter *prometheus.CounterVec) {
	t, event := o.telemetry, result.Event
	endpoint := event.Payload.Endpoint.Name
	if result.Outcome == bridge.Unavailable {
		o.failures.Warn(what+" not published yet", slog.String("endpoint", endpoint), slog.String("id", event.ID), slog.Any("error", result.Err))
		return
	}
	counter.WithLabelValues(endpoint, string(result.Outcome)).Inc()
	t.countPublished(endpoint, &result)
	t.deliveries.write(what+" published", &result)
}

// Stuck implements buffer.Observer.
func (o *bufferObserver) Stuck(endpoint, id string, reason error) {
	o.telemetry.log.Error("buffered event is stuck", "endpoint", endpoint, "id", id, "error", reason)
}

// Polled implements buffer.Observer.
func (o *bufferObserver) Polled(status *buffer.Status) {
	log, last := o.telemetry.log, o.last
	o.last = status
	switch {
	case !status.Enabled:
	case status.Error != "" && last.Error == "":
		log.Error("the buffer is not working", "error", status.Error, "effect", "a Kafka outage would lose what the providers do not retry")
	case status.Error == "" && last.Error != "":
		log.Info("the buffer is working again")
	}
	for _, q := range status.Others {
		if q.LeftBehind && !slices.ContainsFunc(last.Others, func(known buffer.Queue) bool { return known.LeftBehind && known.Is(q) }) {
			log.Warn("buffered events were left behind", "name", q.Name, "endpoint", q.Endpoint, "events", q.Events, "under", q.Where())
		}
	}
}

// bufferGauges reports the last status. Every replica reads the same one.
type bufferGauges func() *buffer.Status

var (
	bufferUp       = bufferGauge("up", "Whether Redis takes the buffer's commands. Absent while the buffer is off.")
	bufferMax      = bufferGauge("max_bytes", "The setting buffer.max.")
	bufferEvents   = bufferGauge("events", "Events in the buffer.", "endpoint")
	bufferBytes    = bufferGauge("bytes", "Redis's memory for them, estimated.", "endpoint")
	bufferAge      = bufferGauge("oldest_age_seconds", "Time since the oldest was received; 0 if there is none.", "endpoint")
	bufferStuck    = bufferGauge("stuck_events", "Events in the buffer that cannot be opened.", "endpoint")
	bufferRejected = bufferGauge("rejected_requests", "Requests that are kept in case a secret is wrong.")
	bufferLeft     = bufferGauge("left_behind_events", "Buffered events that are in no running deployment's buffer.")
)

func bufferGauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("hookbus_buffer_"+name, help, labels, nil)
}

// Describe implements prometheus.Collector.
func (bufferGauges) Describe(into chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{bufferUp, bufferMax, bufferEvents, bufferBytes, bufferAge, bufferStuck, bufferLeft, bufferRejected} {
		into <- desc
	}
}

// Collect implements prometheus.Collector.
func (g bufferGauges) Collect(into chan<- prometheus.Metric) {
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		if metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...); err == nil {
			into <- metric // The only error is for a name in Redis that is not UTF-8.
		}
	}
	status := g()
	set(bufferMax, float64(status.Max))
	set(bufferRejected, float64(status.Rejected))
	set(bufferLeft, float64(status.LeftBehind()))
	switch {
	case status.Enabled && status.Error == "":
		set(bufferUp, 1)
	case status.Enabled:
		set(bufferUp, 0)
	}
	for _, row := range status.Endpoints {
		var age time.Duration
		if !row.Oldest.IsZero() {
			age = max(time.Since(row.Oldest), 0)
		}
		set(bufferEvents, float64(row.Events), row.Endpoint)
		set(bufferBytes, float64(row.Bytes), row.Endpoint)
		set(bufferAge, age.Seconds(), row.Endpoint)
		set(bufferStuck, float64(row.Stuck), row.Endpoint)
	}
}
