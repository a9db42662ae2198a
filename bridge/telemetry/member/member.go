// Package member has the probes and metrics of a process that is a member of a consumer group.
package member

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hookbus/hookbus/bridge/consumer"
)

// Admin returns their server. The metrics' names begin with prefix, and collect adds the process's own.
// ready says what else than Kafka does not answer.
func Admin(monitor *consumer.Monitor, prefix string, collect func(Scrape), ready func(context.Context) error) *http.Server {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collector(func(out chan<- prometheus.Metric) {
			scrape := Scrape{monitor.Status(), out, prefix}
			scrape.group()
			collect(scrape)
		}))

	e := echo.New()
	probes := []string{http.MethodGet, http.MethodHead}
	e.Match(probes, "/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.Match(probes, "/readyz", func(c echo.Context) error {
		if err := ready(c.Request().Context()); err != nil {
			return c.String(http.StatusServiceUnavailable, "not ready: "+err.Error()+"\n")
		}
		if !monitor.Status().Ready {
			return c.String(http.StatusServiceUnavailable, "not ready: not in the group, or Kafka does not answer\n")
		}
		return c.String(http.StatusOK, "ready\n")
	})
	e.GET("/metrics", echo.WrapHandler(promhttp.HandlerFor(registry, promhttp.HandlerOpts{})))
	return &http.Server{Handler: e, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: 2 * time.Minute}
}

// collector describes nothing in advance, as its series come and go with the partitions.
type collector func(out chan<- prometheus.Metric)

func (collector) Describe(chan<- *prometheus.Desc)       {}
func (c collector) Collect(out chan<- prometheus.Metric) { c(out) }

// Scrape is one reading of the metrics. Labels are given as pairs of name and value.
type Scrape struct {
	consumer.Status
	Out    chan<- prometheus.Metric
	prefix string
}

// Counter adds one.
func (s Scrape) Counter(name, help string, value int64, labels ...string) {
	s.add(prometheus.CounterValue, name, help, float64(value), labels)
}

// Gauge adds one.
func (s Scrape) Gauge(name, help string, value float64, labels ...string) {
	s.add(prometheus.GaugeValue, name, help, value, labels)
}

// Flag adds a gauge that is 1 or 0.
func (s Scrape) Flag(name, help string, set bool, labels ...string) {
	s.Gauge(name, help, map[bool]float64{true: 1}[set], labels...)
}

func (s Scrape) add(kind prometheus.ValueType, name, help string, value float64, pairs []string) {
	labels := prometheus.Labels{}
	for i := 0; i < len(pairs); i += 2 {
		labels[pairs[i]] = pairs[i+1]
	}
	s.Out <- prometheus.MustNewConstMetric(prometheus.NewDesc(s.prefix+name, help, nil, labels), kind, value)
}

// Labels returns those of a partition.
func Labels(p consumer.PartitionStatus) []string {
	return []string{"topic", p.Topic, "partition", strconv.Itoa(p.Partition)}
}

func (s Scrape) group() {
	s.Flag("kafka_up", "Whether this is a member of the group and Kafka answers.", s.Ready)
	s.Gauge("missing_topics", "Topics to read that do not exist.", float64(len(s.MissingTopics)))
	for _, p := range s.Partitions {
		s.Gauge("lag", "Records from the first unfinished one to the end of the partition.", float64(p.Lag), Labels(p)...)
		s.Gauge("stalled_seconds", "How long the partition has stood still with records waiting.", p.Stalled.Seconds(), Labels(p)...)
	}
}
