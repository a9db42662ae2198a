// Package console is the read-only web console: its page and the API behind it.
// It has connections of its own, and bounds what it reads, so that using it
// does not disturb deliveries.
package console

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/console/activity"
	"github.com/hookbus/hookbus/bridge/history/search"
)

//go:embed assets
var assets embed.FS

// queryTimeout bounds every request of the API.
const queryTimeout = 12 * time.Second

// Options is what the console needs from the bridge.
type Options struct {
	Version string
	// Deployment returns the configuration in force.
	Deployment func() Deployment
	Counter    *activity.Counter
	Up         func(bridge.Server) bool
	Buffer     func() *buffer.Status
}

// Console is one replica's console.
type Console struct {
	Options
	id, host string
	started  time.Time

	mu      sync.Mutex
	current *session
	// configured and reloadFailed are as in activity.Replica.
	configured   time.Time
	reloadFailed bool
}

// New returns a console, which connects on first use. Run must follow.
func New(options Options) *Console {
	host, _ := os.Hostname() // It is only a label.
	host = fmt.Sprintf("%s (process %d)", host, os.Getpid())
	return &Console{Options: options, id: rand.Text()[:8], host: host, started: time.Now(), configured: time.Now()}
}

// Reloaded is told how each reload ends.
func (c *Console) Reloaded(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reloadFailed = err != nil; err == nil {
		c.configured = time.Now()
	}
}

// Route adds the page and its API to a group, which must guard them.
func (c *Console) Route(g *echo.Group) {
	g.FileFS("/", "assets/index.html", assets)
	g.StaticFS("/assets/", echo.MustSubFS(assets, "assets"))
	g.GET("/api/status", c.answer(c.status))
	g.GET("/api/events", c.answer(listEvents))
	g.GET("/api/search", c.answer(findResources))
	g.GET("/api/payments", c.answer(listPayments))
	g.GET("/api/record", c.answer(showRecord))
}

var statuses = map[error]int{
	search.ErrBusy: http.StatusTooManyRequests, search.ErrTooMany: http.StatusTooManyRequests,
	search.ErrStaleBookmark: http.StatusConflict, search.ErrNoRecord: http.StatusNotFound,
}

func (c *Console) answer(query func(context.Context, *session, url.Values) (any, error)) echo.HandlerFunc {
	return func(e echo.Context) error {
		ctx, cancel := context.WithTimeout(e.Request().Context(), queryTimeout)
		defer cancel()
		s, err := c.session()
		if err != nil {
			return err
		}
		result, err := query(ctx, s, e.QueryParams())
		if _, refusal := errors.AsType[*echo.HTTPError](err); refusal {
			return err
		}
		for cause, status := range statuses {
			if errors.Is(err, cause) {
				return echo.NewHTTPError(status, err.Error())
			}
		}
		if err != nil {
			return echo.NewHTTPError(http.StatusBadGateway, "events cannot be read from Kafka: "+describeError(err))
		}
		return e.JSON(http.StatusOK, result)
	}
}

func describeError(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, context.DeadlineExceeded):
		return "no answer came in time"
	}
	return err.Error()
}

// session returns the one for the configuration in force.
func (c *Console) session() (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if deployment := c.Deployment(); c.current == nil || c.current.Revision != deployment.Revision {
		next, err := newSession(deployment)
		if err != nil {
			return nil, err
		}
		if c.current != nil {
			time.AfterFunc(queryTimeout, c.current.close)
		}
		c.current = next
	}
	return c.current, nil
}

// Run shares this replica's figures with the others until ctx ends.
func (c *Console) Run(ctx context.Context) {
	ticker := time.NewTicker(activity.PostEvery)
	defer ticker.Stop()
	for stopping := false; !stopping; {
		c.share(ctx, false)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			stopping = true
		}
	}
	c.share(context.WithoutCancel(ctx), true)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		c.current.close()
	}
}

func (c *Console) share(ctx context.Context, stopped bool) {
	self := c.self()
	if self.Stopped = stopped; !c.Deployment().Enabled {
		return
	}
	if s, err := c.session(); err == nil {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		s.post(ctx, self, c.Counter)
		s.search.Expire()
	}
}

func (c *Console) self() activity.Replica {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	return activity.Replica{
		ID: c.id, Host: c.host, Version: c.Version, Started: c.started, Configured: c.configured, ReloadFailed: c.reloadFailed, Posted: now,
		Kafka: c.Up(bridge.Kafka), Redis: c.Up(bridge.Redis), Series: c.Counter.Snapshot(now),
	}
}
