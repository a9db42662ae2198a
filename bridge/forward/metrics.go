package forward

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

const metricPrefix = "hookbus_forward_"

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.HistogramVec
}

func newMetrics(f *Forwarder) *metrics {
	m := &metrics{prometheus.NewRegistry(), prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: metricPrefix + "request_duration_seconds", Help: "Requests to the service, by the status of the answer, or none.",
		Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 10, 30},
	}, []string{"code"})}
	m.registry.MustRegister(m.requests, prometheus.CollectorFunc(f.collect),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// observe takes status 0 for no answer.
func (m *metrics) observe(status int, took time.Duration) {
	code := "none"
	if status != 0 {
		code = strconv.Itoa(status)
	}
	m.requests.WithLabelValues(code).Observe(took.Seconds())
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(metricPrefix+name, help, labels, nil)
}

var (
	eventsMetric   = describe("events_total", "Records that were settled, by outcome.", "outcome")
	failuresMetric = describe("failures_total", "Failed attempts at an event.")
	kafkaMetric    = describe("kafka_up", "Whether this is a member of the group and Kafka answers.")
	serviceMetric  = describe("service_up", "0 while requests fail in transport or with 429, 502, 503 or 504, and none gets another answer.")
	missingMetric  = describe("missing_topics", "Topics to read that do not exist.")
	lagMetric      = describe("lag", "Records from the first unfinished one to the end of the partition.", "topic", "partition")
	retryingMetric = describe("retrying", "Events that have failed and are being tried again.", "topic", "partition")
	stalledMetric  = describe("stalled_seconds", "How long the partition has stood still with records waiting.", "topic", "partition")
)

// collect reads the library's status at each scrape.
func (f *Forwarder) collect(out chan<- prometheus.Metric) {
	count := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
	}
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	status, number := f.monitor.Status(), map[bool]float64{true: 1}
	count(eventsMetric, status.Handled, "handled")
	count(eventsMetric, status.Skipped, "skipped")
	count(eventsMetric, status.DeadLettered, "dead_lettered")
	count(failuresMetric, status.Failures)
	gauge(kafkaMetric, number[status.Ready])
	gauge(serviceMetric, number[!f.down.Load()])
	gauge(missingMetric, float64(len(status.MissingTopics)))
	for _, p := range status.Partitions {
		labels := []string{p.Topic, strconv.Itoa(p.Partition)}
		gauge(lagMetric, float64(p.Lag), labels...)
		gauge(retryingMetric, float64(p.Retrying), labels...)
		gauge(stalledMetric, p.Stalled.Seconds(), labels...)
	}
}
