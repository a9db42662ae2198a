// Package telemetry is the one observer behind logs, metrics and traces. Of a
// payload it reveals only the event's type and resource id.
package telemetry

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge"
)

// Telemetry implements bridge.Observer and receiver.Observer.
type Telemetry struct {
	*Metrics
	deliveries  *deliveryLog
	traces      *traces // nil unless tracing is on
	log         *slog.Logger
	connections *Limited
	stalls      stalls
	servers     map[bridge.Server]*health
	throttleLog *Limited
}

// health is what the last round trip to a server showed.
type health struct {
	failing, reached atomic.Bool
	// reported is set while the log's last word is that the server is failing.
	reported atomic.Bool
	log      *Limited
}

// New sets up telemetry. Tracing follows the standard OTEL_* variables.
func New(ctx context.Context, log *slog.Logger, version string) (*Telemetry, error) {
	traces, err := newTraces(ctx, log, version)
	if err != nil {
		return nil, err
	}
	t := &Telemetry{
		deliveries: &deliveryLog{log, NewLimited(log)}, traces: traces, log: log, connections: NewLimited(log),
		servers: map[bridge.Server]*health{bridge.Kafka: {log: NewLimited(log)}, bridge.Redis: {log: NewLimited(log)}},
	}
	t.throttleLog = NewLimited(log)
	t.Metrics = newMetrics(version, t.Up)
	return t, nil
}

// Accepted implements bridge.Observer.
func (t *Telemetry) Accepted(payload bridge.Payload) bridge.Trace {
	if t.traces == nil {
		return bridge.Trace{}
	}
	return t.traces.begin(payload)
}

// Ended implements bridge.Observer.
func (t *Telemetry) Ended(report *bridge.Report) {
	if !report.Authentic {
		t.deliveries.refused(report)
		t.countRefused(report)
		return
	}
	t.countDelivery(report)
	for i := range report.Results {
		t.deliveries.write("delivery", &report.Results[i])
		t.countEvent(&report.Results[i])
	}
	if report.Trace.Span != nil {
		t.traces.end(report)
	}
}

// Exchanged implements bridge.Observer.
func (t *Telemetry) Exchanged(server bridge.Server, items int, err error) {
	if items > 0 {
		t.batches.WithLabelValues(string(server)).Observe(float64(items))
	}
	h := t.servers[server]
	h.reached.Store(true)
	h.failing.Store(err != nil)
	switch {
	case err != nil && !h.reported.Load():
		h.reported.Store(h.log.Warn("server is failing", slog.String("server", string(server)), slog.Any("error", err)))
	case err == nil && h.reported.CompareAndSwap(true, false):
		t.log.Info("server has recovered", "server", server)
	}
}

// Throttled implements bridge.Observer.
func (t *Telemetry) Throttled(pause time.Duration) {
	t.throttled.Add(pause.Seconds())
	t.throttleLog.Warn("kafka is throttling the bridge", slog.String("for", pause.String()), slog.String("advice", "raise producer_byte_rate for the client id hookbus"))
}

// Up reports whether the last round trip to a server succeeded.
func (t *Telemetry) Up(server bridge.Server) bool {
	return t.servers[server].reached.Load() && !t.servers[server].failing.Load()
}

// Close sends the traces that are still held.
func (t *Telemetry) Close(ctx context.Context) {
	if t.traces != nil {
		if err := t.traces.provider.Shutdown(ctx); err != nil {
			t.log.Warn("the last traces were not sent", "error", err)
		}
	}
}

// endpointName is "" for a path that is no endpoint: a sender cannot coin one.
func endpointName(report *bridge.Report) string {
	if report.Endpoint == nil {
		return ""
	}
	return report.Endpoint.Name
}
