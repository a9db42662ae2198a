package telemetry

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookbus/hookbus/bridge"
)

// Limited logs what unauthenticated clients or a flapping server can cause, at a bounded rate.
type Limited struct {
	log        *slog.Logger
	limiter    *rate.Limiter
	suppressed atomic.Int64
}

// NewLimited allows a burst of 20 lines, then one a second.
func NewLimited(log *slog.Logger) *Limited {
	return &Limited{log: log, limiter: rate.NewLimiter(1, 20)}
}

// Warn reports whether it wrote the line. A line counts those left out before it.
func (l *Limited) Warn(message string, attrs ...slog.Attr) bool {
	if !l.limiter.Allow() {
		l.suppressed.Add(1)
		return false
	}
	if n := l.suppressed.Swap(0); n > 0 {
		attrs = append(attrs, slog.Int64("suppressed", n))
	}
	l.log.LogAttrs(context.Background(), slog.LevelWarn, message, attrs...)
	return true
}

func clip(text string, size int) string { return text[:min(len(text), size)] }

type deliveryLog struct {
	log             *slog.Logger
	unauthenticated *Limited
}

// refused logs a request that is not known to be authentic.
func (l *deliveryLog) refused(report *bridge.Report) {
	endpoint := slog.String("endpoint", endpointName(report))
	if report.Endpoint == nil {
		endpoint = slog.String("path", clip(report.HTTP.URL.Path, 80))
	}
	l.unauthenticated.Warn("request rejected before authentication", endpoint, slog.String("outcome", string(report.Outcome())),
		slog.String("reason", report.Err.Error()), slog.Any("client", report.ClientIP))
}

// write logs what became of an event. message is for one that Kafka has.
func (l *deliveryLog) write(message string, result *bridge.Result) {
	event := result.Event
	level, last := slog.LevelInfo, slog.String("dedupe", string(event.Dedupe))
	var duration slog.Attr
	switch result.Outcome {
	case bridge.Unavailable: // Never limited: these lines are the list of what to replay.
		level, message, last = slog.LevelError, "delivery refused", slog.String("error", result.Err.Error())
		duration = milliseconds("duration_ms", time.Since(event.Payload.Received))
	case bridge.Quarantined:
		level, last = slog.LevelWarn, slog.String("reason", event.Reason)
	case bridge.Duplicate:
		last = slog.Attr{}
	}
	// Going to the handler spares each delivery the search for its caller.
	if handler := l.log.Handler(); handler.Enabled(context.Background(), level) {
		record := slog.NewRecord(time.Now(), level, message, 0)
		record.AddAttrs(slog.String("endpoint", event.Payload.Endpoint.Name), slog.String("outcome", string(result.Outcome)), slog.String("type", event.Type),
			slog.String("subject", event.Subject), slog.String("id", event.ID), last, duration)
		if result.Outcome == bridge.Unavailable {
			record.AddAttrs(slog.Bool("buffered", result.Buffered))
		}
		if result.BufferErr != nil {
			record.AddAttrs(slog.String("buffer_error", result.BufferErr.Error()))
		}
		_ = handler.Handle(context.Background(), record) // There is nowhere else to say so.
	}
}
