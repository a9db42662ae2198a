package dev

import (
	"context"
	"log/slog"
	"strings"
)

// Log leaves out of a log what `hookbus dev` prints in its own words, and the
// warnings that are true of every run of it. Any other warning gets through.
type Log struct{ slog.Handler }

// Handle implements slog.Handler.
func (l Log) Handle(ctx context.Context, record slog.Record) error {
	if hidden(record) {
		return nil
	}
	return l.Handler.Handle(ctx, record)
}

func hidden(record slog.Record) bool {
	if record.Level >= slog.LevelError {
		return false
	}
	if record.Level < slog.LevelWarn {
		return !strings.Contains(record.Message, "reload")
	}
	delivery := false
	record.Attrs(func(attr slog.Attr) bool {
		delivery = attr.Key == "outcome"
		return !delivery
	})
	return delivery || strings.Contains(record.Message, "single broker") || strings.Contains(record.Message, "public secret") ||
		record.Message == "looking for the topics" // None of its providers has payments.
}
