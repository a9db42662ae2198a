package telemetry

import (
	"log/slog"
	"net"

	"github.com/prometheus/client_golang/prometheus"
)

// CountConnections exposes the number of senders' connections, and its limit.
func (m *Metrics) CountConnections(open func() int, limit int) {
	m.registry.MustRegister(
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "hookbus_connections", Help: "Open connections on the traffic port."}, func() float64 { return float64(open()) }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "hookbus_connections_limit", Help: "The most that can be open."}, func() float64 { return float64(limit) }),
	)
}

// Displaced reports a connection that was closed to make room for another.
func (t *Telemetry) Displaced(peer net.Addr) {
	t.displaced.Inc()
	t.connections.Warn("connection closed to make room", slog.String("peer", peer.String()))
}

// ConnectionFailed reports a connection that could not be served, as after a failed TLS handshake.
func (t *Telemetry) ConnectionFailed(problem string) {
	t.connections.Warn("connection failed", slog.String("error", clip(problem, 2000)))
}
