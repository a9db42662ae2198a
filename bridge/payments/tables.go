package payments

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/provider/api"
)

// maxLag is for how long a question waits for the tables to catch up.
const maxLag = time.Minute

// ErrBehind refuses to judge by tables that lack some of what Kafka has.
var ErrBehind = errors.New("the tables are behind Kafka; hookbus sync must be running, and have caught up")

// Tables is the database as those who ask the providers use it. It is safe for concurrent use.
type Tables struct {
	*Database
	// Reader is a connection to the cluster that the tables follow.
	Reader *read.Reader
	// topics returns those that sync reads, or none while that is not known.
	topics func(offsets map[string]int64) []string
}

// Tables returns the process's own. They are of use once it is Prepared.
func (s *Sync) Tables() *Tables {
	return &Tables{s.writer.Database, s.writer.topic.reader, func(map[string]int64) []string { return *cmp.Or(s.reading.Load(), new([]string)) }}
}

// Follow returns the tables that another process keeps.
func (d *Database) Follow(ctx context.Context, reader *read.Reader) (*Tables, error) {
	if version, err := d.version(ctx); err != nil || version == 0 {
		return nil, cmp.Or(explain(err), errors.New("the database has no tables; run hookbus sync first"))
	}
	return &Tables{d, reader, func(offsets map[string]int64) (topics []string) {
		for log := range offsets {
			topic, _, _ := strings.Cut(log, "/")
			topics = append(topics, topic)
		}
		return slices.Compact(slices.Sorted(slices.Values(topics)))
	}}, nil
}

// AwaitCurrent waits until the tables have all that Kafka has now. Before that, they would take a webhook that came for one that did not.
func (t *Tables) AwaitCurrent(ctx context.Context) error {
	var spans []read.Span
	deadline := time.Now().Add(maxLag)
	for wait := (pause.Backoff{Next: 5 * time.Millisecond, Max: time.Second}); time.Now().Before(deadline); wait.Wait(ctx) {
		offsets, err := t.offsets(ctx)
		if err == nil && spans == nil {
			spans, _, err = t.Reader.Existing(ctx, t.topics(offsets), kafka.Earliest, kafka.Latest)
		}
		if err != nil || spans != nil && !slices.ContainsFunc(spans, func(s read.Span) bool { return max(s.From, offsets[s.Log()]) < s.To }) {
			return err
		}
	}
	return ErrBehind
}

// Updated visits the payments of an endpoint whose last event lies in a window.
func (t *Tables) Updated(ctx context.Context, endpoint *bridge.Endpoint, window api.Window, visit func(api.Target) error) error {
	for after := ""; ; {
		keys, err := t.texts(ctx, `SELECT key FROM payments WHERE provider = $1 AND updated BETWEEN CAST($2 AS {time}) AND CAST($3 AS {time})
			AND key > $4 ORDER BY key LIMIT 1000`, endpoint.Provider.Name, formatTime(window.Since), formatTime(window.Until), after)
		if err != nil || len(keys) == 0 {
			return err
		}
		asks, err := t.asksFor(ctx, keys, bridge.Endpoints{endpoint.Name: endpoint})
		for _, key := range keys {
			if a := asks[key]; err == nil && a != nil && a.source == endpoint.Source() {
				err = visit(a.Target)
			}
		}
		if after = keys[len(keys)-1]; err != nil {
			return err
		}
	}
}
