package receiver

import (
	"net/http"

	"github.com/labstack/echo/v4"
)

// RouteProbes adds /healthz and /readyz. Both ports have them, as cloud load
// balancers probe the port that they send traffic to. Each of more is another name for /readyz.
func RouteProbes(e *echo.Echo, ready func() bool, more ...string) {
	methods := []string{http.MethodGet, http.MethodHead}
	e.Match(methods, "/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	for _, path := range append(more, "/readyz") {
		e.Match(methods, path, func(c echo.Context) error {
			if !ready() {
				return c.String(http.StatusServiceUnavailable, "not ready\n")
			}
			return c.String(http.StatusOK, "ready\n")
		})
	}
}
