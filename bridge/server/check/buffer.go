package check

import (
	"context"

	"github.com/hookbus/hookbus/bridge/redis"

	"github.com/dustin/go-humanize"

	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/server"
)

// checkBuffer examines a Redis that has been reached. Nothing that it finds is a
// Failure, as the bridge works without a buffer.
func checkBuffer(ctx context.Context, s *config.Setup, health redis.Health, found *Findings) {
	const area = "buffer"
	size := s.Config.Buffer.Max
	if size == 0 {
		found.add(Note, area, "it is off, so a Kafka outage loses what the providers do not retry")
		return
	}
	status, err := readBuffer(ctx, s)
	if err != nil {
		found.add(Warning, area, "it does not work, so a Kafka outage would lose what the providers do not retry: %v", err)
		return
	}
	var events, bytes int64
	for _, row := range status.Endpoints {
		events, bytes = events+row.Events, bytes+row.Bytes
		if row.Stuck > 0 {
			found.add(Warning, area, "%d events of %s are stuck; see why with `hookbus buffer --stuck`", row.Stuck, row.Endpoint)
		}
	}
	found.add(Fine, area, "Redis takes its commands; it holds %s events, in %s of %s", humanize.Comma(events), humanize.IBytes(uint64(max(bytes, 0))), size)
	if health.Volatile {
		found.add(Warning, area, "a restart of Redis would lose the buffered events; set appendonly yes")
	}
	if health.Evicts != "" {
		found.add(Warning, area, "Redis may evict buffered events, or evict other keys to make room for them; set maxmemory-policy noeviction")
	}
	if health.Free != nil && *health.Free < int64(size+s.Config.Buffer.Rejected)-bytes {
		found.add(Warning, area, "Redis has %s left under maxmemory, so it would be full before the buffer is; raise maxmemory or lower buffer.max", humanize.IBytes(uint64(max(*health.Free, 0))))
	}
	for _, q := range status.Others {
		if q.LeftBehind {
			found.add(Warning, area, "%d events of %s were left behind, under %s; see `hookbus buffer`", q.Events, q.Endpoint, q.Where())
		}
	}
}

func readBuffer(ctx context.Context, s *config.Setup) (*buffer.Status, error) {
	b, err := server.OpenBuffer(ctx, s, s.Config.Redis)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	if err := b.CheckRights(ctx); err != nil {
		return nil, err
	}
	return b.Read(ctx)
}
