package forward

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/redis/go-redis/v9"
)

// Admin returns the server of the probes and metrics. memory is the group's
// Redis, or nil. Readiness leaves the service out, so that a sidecar never takes
// its own pod out of a load balancer for the service's trouble.
func (f *Forwarder) Admin(memory redis.UniversalClient) *http.Server {
	e := echo.New()
	probes := []string{http.MethodGet, http.MethodHead}
	e.Match(probes, "/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.Match(probes, "/readyz", func(c echo.Context) error {
		switch {
		case !f.monitor.Status().Ready:
			return c.String(http.StatusServiceUnavailable, "not ready: not in the group, or Kafka does not answer\n")
		case memory != nil && memory.Ping(c.Request().Context()).Err() != nil:
			return c.String(http.StatusServiceUnavailable, "not ready: Redis does not answer\n")
		}
		return c.String(http.StatusOK, "ready\n")
	})
	e.GET("/metrics", echo.WrapHandler(promhttp.HandlerFor(f.metrics.registry, promhttp.HandlerOpts{})))
	return &http.Server{Handler: e, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: 2 * time.Minute}
}
