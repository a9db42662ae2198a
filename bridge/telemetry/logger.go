package telemetry

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
)

// LogOptions configures the log.
type LogOptions struct {
	// Level is debug, info, warn or error. At info, each delivery has a line.
	Level string `mapstructure:"level"`
	// Format is json or text.
	Format string `mapstructure:"format"`
}

// Validate returns an error that has the key at fault.
func (o LogOptions) Validate() error {
	_, err := o.handler(io.Discard)
	return err
}

// Logger returns a logger that never blocks. After lines have been dropped, it
// logs how many. The error is that of Validate.
func (o LogOptions) Logger(out *Output) (*slog.Logger, error) {
	urgent, err := o.handler(out)
	if err != nil {
		return nil, err
	}
	others, _ := o.handler(routine{out}) // The options have just passed.
	log := slog.New(byLevel{others, urgent})
	out.mu.Lock()
	defer out.mu.Unlock()
	out.onResume = func(dropped int64) { log.Error("log lines were dropped", "lines", dropped) }
	return log, nil
}

func (o LogOptions) handler(w io.Writer) (slog.Handler, error) {
	var level slog.Level
	var err error
	if level.UnmarshalText([]byte(o.Level)) != nil {
		err = mistake.New("level", "use debug, info, warn or error")
	}
	switch options := (&slog.HandlerOptions{Level: level}); strings.ToLower(o.Format) {
	case "json":
		return slog.NewJSONHandler(w, options), err
	case "text":
		return slog.NewTextHandler(w, options), err
	}
	return nil, errors.Join(err, mistake.New("format", "use json or text"))
}

// byLevel gives warnings and errors to a handler of their own.
type byLevel struct {
	slog.Handler
	urgent slog.Handler
}

func (h byLevel) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn {
		return h.urgent.Handle(ctx, record)
	}
	return h.Handler.Handle(ctx, record)
}

func (h byLevel) WithAttrs(attrs []slog.Attr) slog.Handler {
	return byLevel{h.Handler.WithAttrs(attrs), h.urgent.WithAttrs(attrs)}
}

func (h byLevel) WithGroup(name string) slog.Handler {
	return byLevel{h.Handler.WithGroup(name), h.urgent.WithGroup(name)}
}
