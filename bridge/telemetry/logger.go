package telemetry

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"
)

// LogOptions configures the log.
type LogOptions struct {
	// Level is debug, info, warn or error. At info, each delivery has a line.
	Level string `mapstructure:"level"`
	// Format is json or text.
	Format string `mapstructure:"format"`
}

// flushAfter is how long a line below a warning may wait for others to share
// its write. A write of its own would be a tenth of a delivery's cost.
const flushAfter = 20 * time.Millisecond

// Logger returns a logger that writes to w, and the function to call before
// exiting. An error begins with the key at fault.
func (o LogOptions) Logger(w io.Writer) (log *slog.Logger, flush func(), err error) {
	var level slog.Level
	if level.UnmarshalText([]byte(o.Level)) != nil {
		return nil, nil, errors.New("level: use debug, info, warn or error")
	}
	out := &logBuffer{buffer: bufio.NewWriterSize(w, 64<<10), w: w}
	out.timer = time.AfterFunc(flushAfter, out.flush)
	options := &slog.HandlerOptions{Level: level}
	switch strings.ToLower(o.Format) {
	case "json":
		return slog.New(flushing{slog.NewJSONHandler(out, options), out}), out.flush, nil
	case "text":
		return slog.New(flushing{slog.NewTextHandler(out, options), out}), out.flush, nil
	}
	return nil, nil, errors.New("format: use json or text")
}

// flushing writes warnings and errors before it returns, so that a crash cannot lose them.
type flushing struct {
	slog.Handler
	out *logBuffer
}

func (f flushing) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn {
		defer f.out.flush()
	}
	return f.Handler.Handle(ctx, record)
}

func (f flushing) WithAttrs(attrs []slog.Attr) slog.Handler {
	return flushing{f.Handler.WithAttrs(attrs), f.out}
}

func (f flushing) WithGroup(name string) slog.Handler {
	return flushing{f.Handler.WithGroup(name), f.out}
}

type logBuffer struct {
	mu     sync.Mutex
	w      io.Writer
	buffer *bufio.Writer
	timer  *time.Timer
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(line) > b.buffer.Available() { // Keeps each line in one write.
		b.flushLocked()
	}
	if b.buffer.Buffered() == 0 {
		b.timer.Reset(flushAfter)
	}
	return b.buffer.Write(line)
}

func (b *logBuffer) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flushLocked()
}

func (b *logBuffer) flushLocked() {
	if b.buffer.Flush() != nil {
		b.buffer.Reset(b.w) // Or a disk that was full once would end the log for good.
	}
}
