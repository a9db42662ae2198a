package server

import (
	"net"
	"net/http"
	"net/http/pprof"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/admission"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/receiver"
)

// adminListener bounds the admin port too, as the two ports share the process's descriptors.
func adminListener(plain net.Listener) *admission.Listener {
	return admission.NewListener(plain, admission.Options{Connections: 256, Memory: 4 << 20, Wait: time.Second})
}

// DevDatabasePath is where the admin port of `hookbus dev` gives the path of its SQLite file.
const DevDatabasePath = "/dev/database"

// adminServer serves the operators' port: probes, metrics and the console.
func (s *Server) adminServer() *http.Server {
	e := echo.New()
	receiver.RouteProbes(e, s.isReady)
	e.GET("/metrics", echo.WrapHandler(s.telemetry.Handler()))
	if path, _ := s.Setup().Config.Database.File(); s.options.Dev {
		e.GET(DevDatabasePath, func(c echo.Context) error { return c.String(http.StatusOK, path) })
	}
	guarded := e.Group("", s.guard)
	s.console.Route(guarded)
	guarded.GET("/debug/pprof/profile", echo.WrapHandler(http.HandlerFunc(pprof.Profile)))
	guarded.GET("/debug/pprof/*", echo.WrapHandler(http.HandlerFunc(pprof.Index)))
	return &http.Server{Handler: e, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: 2 * time.Minute}
}

// guard stands before the console, which shows payment data.
func (s *Server) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request, header, token := c.Request(), c.Response().Header(), s.Setup().Config.Admin.Token
		header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		switch {
		case s.options.Dev && !tlsconfig.IsLoopback(request.Host): // A web page can point a name of its own at 127.0.0.1.
			return c.String(http.StatusForbidden, "The console answers only to localhost.\n")
		case token == "" && !s.options.Dev:
			return c.String(http.StatusNotFound, "The console is off until admin.token is set.\n")
		case token != "" && auth.Accept(token).Match(presentedToken(request)) == 0:
			if !strings.HasPrefix(request.URL.Path, "/api/") { // A browser would hold the page's request while it asks, which looks like an outage.
				header.Set("WWW-Authenticate", `Basic realm="hookbus"`)
			}
			return c.String(http.StatusUnauthorized, "Give admin.token as the password, with any user name, or as a bearer token.\n")
		}
		conn := admission.From(request)
		if err := conn.Hold(); err != nil {
			return err
		}
		defer conn.End(true)
		return next(c)
	}
}

func presentedToken(request *http.Request) string {
	if _, password, ok := request.BasicAuth(); ok {
		return password
	}
	return strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
}
