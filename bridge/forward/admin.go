package forward

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge/telemetry/member"
)

const metricPrefix = "hookbus_forward_"

// Admin returns the server of the probes and metrics. memory is the group's
// Redis, or nil. Readiness leaves the service out, so that a sidecar never takes
// its own pod out of a load balancer for the service's trouble.
func (f *Forwarder) Admin(memory redis.UniversalClient) *http.Server {
	return member.Admin(&f.monitor, metricPrefix, f.collect, func(ctx context.Context) error {
		if memory != nil && memory.Ping(ctx).Err() != nil {
			return errors.New("Redis does not answer") //nolint:staticcheck // It is a name.
		}
		return nil
	})
}

func newRequests() *prometheus.HistogramVec {
	return prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: metricPrefix + "request_duration_seconds", Help: "Requests to the service, by the status of the answer, or none.",
		Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 10, 30},
	}, []string{"code"})
}

// observe takes status 0 for no answer.
func (f *Forwarder) observe(status int, took time.Duration) {
	code := "none"
	if status != 0 {
		code = strconv.Itoa(status)
	}
	f.requests.WithLabelValues(code).Observe(took.Seconds())
}

func (f *Forwarder) collect(s member.Scrape) {
	f.requests.Collect(s.Out)
	for outcome, count := range map[string]int64{"handled": s.Handled, "skipped": s.Skipped, "dead_lettered": s.DeadLettered} {
		s.Counter("events_total", "Records that were settled, by outcome.", count, "outcome", outcome)
	}
	s.Counter("failures_total", "Failed attempts at an event.", s.Failures)
	s.Flag("service_up", "0 while requests fail in transport or with 429, 502, 503 or 504, and none gets another answer.", !f.down.Load())
	for _, p := range s.Partitions {
		s.Gauge("retrying", "Events that have failed and are being tried again.", float64(p.Retrying), member.Labels(p)...)
	}
}
