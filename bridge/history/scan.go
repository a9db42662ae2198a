// Package history reads what the topics hold, for tail, trace, redrive, redeliver and the
// console: it scans partitions as one, joins an event's copies and puts events in order.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

const (
	// A scan asks a broker for firstFetch bytes at once, as compressed records may
	// grow twentyfold. While they are not compressed, it asks for up to largestFetch.
	firstFetch   = 1 << 20
	largestFetch = 8 << 20
	// pollWait is the longest that a scan waits for records before it looks up.
	pollWait = 200 * time.Millisecond
	// checkEvery is how often a scan that follows, or is stalled, looks at its topics.
	checkEvery = 2 * time.Second
	// patience is how long Scan waits for a record that it knows is there.
	patience = 30 * time.Second
)

// Scanner reads many partitions as one, in constant memory.
type Scanner struct {
	*read.Reader
	// Keep, if set, passes over the records that it refuses.
	Keep func(key, value []byte) bool
	// Progress, if set, is told now and then how many records have been read.
	Progress func(done, total int64)
	// Tick, if set, is called between fetches, several times a second even if
	// nothing arrives. An error from it ends the scan.
	Tick func() error
	// Notice, if set, is told when Kafka or a topic goes away and comes back.
	Notice func(message string)
	// Unordered gives up the order across partitions, and so holds no record back.
	Unordered bool
	// FetchBytes fixes how much is asked of a broker at once. By default that follows the records.
	FetchBytes int
}

// Scan visits the records of the spans: each partition's in order, and those of
// different partitions by the time of publishing. An error from visit ends it.
// So does a topic that is deleted, or half a minute without a record.
func (s Scanner) Scan(ctx context.Context, spans []read.Span, visit func(read.Record) error) error {
	spans = slices.DeleteFunc(slices.Clone(spans), func(span read.Span) bool { return span.From >= span.To })
	if len(spans) == 0 {
		return nil
	}
	return (&scan{Scanner: s, topics: read.TopicsOf(spans), merge: newMerge(spans, false)}).run(ctx, visit)
}

// Follow visits the records of the spans, and then each that is added to the
// topics, until ctx ends. It waits for Kafka for as long as it takes, and reads
// a new partition, or a topic that was created again, from its start.
func (s Scanner) Follow(ctx context.Context, topics []string, spans []read.Span, visit func(read.Record) error) error {
	return (&scan{Scanner: s, topics: topics, merge: newMerge(spans, true)}).run(ctx, visit)
}

// scan is one call of Scan or Follow. franz-go follows the leaders and retries.
type scan struct {
	Scanner
	*merge
	topics []string
	client *kgo.Client
	// trouble is why the last check failed.
	trouble error
}

func (s *scan) run(ctx context.Context, visit func(read.Record) error) error {
	if err := s.connect(); err != nil {
		return err
	}
	defer func() { s.client.Close() }()
	checked, fetched := time.Now(), time.Now()
	for {
		before, _ := s.progress()
		if err := s.poll(ctx); err != nil {
			return err
		}
		if err := s.drain(s.Unordered, visit); err != nil {
			return err
		}
		done, total := s.progress()
		if done > before {
			if fetched = time.Now(); s.Progress != nil {
				s.Progress(done, total)
			}
		}
		if s.Tick != nil {
			if err := s.Tick(); err != nil {
				return err
			}
		}
		if done == total && !s.following {
			return nil
		}
		s.throttle()
		if time.Since(checked) > checkEvery && (s.following || time.Since(fetched) > checkEvery) {
			if err := s.check(ctx); err != nil {
				return err
			}
			checked = time.Now()
		}
		if !s.following && time.Since(fetched) > patience {
			return fmt.Errorf("reading %s: %w", s.awaited(), cmp.Or(s.trouble, fmt.Errorf("no record came for %s", patience)))
		}
	}
}

// connect replaces the client with one that starts where the cursors stand.
func (s *scan) connect() error {
	offsets := map[string]map[int32]kgo.Offset{}
	for _, l := range s.cursors {
		if offsets[l.Topic] == nil {
			offsets[l.Topic] = map[int32]kgo.Offset{}
		}
		offsets[l.Topic][int32(l.Partition)], l.paused = kgo.NewOffset().At(l.next), false
	}
	size := cmp.Or(s.FetchBytes, firstFetch)
	client, err := s.NewClient(
		kgo.ConsumePartitions(offsets), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		// A span may end with a transaction's marker, which must be seen to be passed.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxBytes(int32(size)), kgo.FetchMaxPartitionBytes(int32(size/4)), kgo.FetchMaxWait(pollWait),
		kgo.MaxConcurrentFetches(2), kgo.DisableFetchSessions(),
	)
	if err != nil {
		return err
	}
	if s.client != nil {
		s.client.Close()
	}
	s.client = client
	return nil
}

func (s *scan) poll(ctx context.Context) error {
	wait, cancel := context.WithTimeout(ctx, pollWait)
	defer cancel()
	fetches := s.client.PollFetches(wait)
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		s.add(kafka.TopicPartition{Topic: p.Topic, Partition: int(p.Partition)}, p.Records, s.Keep)
	})
	s.resize(fetches)
	for _, failure := range fetches.Errors() {
		if errors.Is(failure.Err, kerr.TopicAuthorizationFailed) || errors.Is(failure.Err, kerr.CorruptMessage) {
			return fmt.Errorf("reading %s: %w", failure.Topic, failure.Err)
		}
		if failure.Topic != "" && !kerr.IsRetriable(failure.Err) {
			s.notice("reading %s/%d: %v", failure.Topic, failure.Partition, failure.Err)
		}
	}
	return ctx.Err()
}

// resize fits the next fetches to the records just seen, and to how many are left.
func (s *scan) resize(fetches kgo.Fetches) {
	var records, bytes int64
	size := int64(largestFetch)
	fetches.EachRecord(func(r *kgo.Record) {
		if records, bytes = records+1, bytes+int64(len(r.Value)); r.Attrs.CompressionType() != 0 {
			size = firstFetch
		}
	})
	if records == 0 || s.FetchBytes != 0 {
		return
	}
	var behind, longest int64
	for _, l := range s.cursors {
		if l.behind() {
			behind, longest = behind+1, max(longest, l.To-l.next)
		}
	}
	const least = firstFetch / 4
	s.client.UpdateFetchMaxBytes(int32(size), int32(max(min(size/max(behind, 2), longest*bytes/records), least)))
}

// throttle stops fetching the partitions that are finished, or far ahead of the others.
func (s *scan) throttle() {
	for _, l := range s.cursors {
		if pause := s.sated(l); pause != l.paused {
			partition := map[string][]int32{l.Topic: {int32(l.Partition)}}
			if l.paused = pause; pause {
				s.client.PauseFetchPartitions(partition)
			} else {
				s.client.ResumeFetchPartitions(partition)
			}
		}
	}
}

// check compares the cursors with the topics as they are now.
func (s *scan) check(ctx context.Context) error {
	current, _, err := s.Existing(ctx, s.topics, kafka.Earliest, kafka.Latest)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && !kafka.Temporary(err):
		return err
	case err != nil && s.trouble == nil:
		s.notice("waiting for Kafka: %v", err)
	case err == nil && s.trouble != nil:
		s.notice("Kafka is back")
	}
	if s.trouble = err; err != nil {
		return nil
	}
	deleted := s.dropDeleted(current)
	s.passAborted(ctx)
	if !s.following {
		if len(deleted) > 0 {
			return fmt.Errorf("%s was deleted while it was being read", deleted[0].Topic)
		}
		return nil
	}
	for _, topic := range read.TopicsOf(deleted) {
		s.notice("%s was deleted; it will be read from its start when it is back", topic)
	}
	if added := s.addNew(current); added || len(deleted) > 0 {
		return s.connect()
	}
	return nil
}

// passAborted moves on the cursors that have waited since the last check, where that is for records that will never come.
func (s *scan) passAborted(ctx context.Context) {
	for _, l := range s.cursors {
		rest := l.Span
		if rest.From = l.next; l.behind() && len(l.queue) == 0 && (!s.following || l.next == l.checked) {
			l.next, _ = s.PastAborted(ctx, rest) // After an error it stays, and the next check tries again.
		}
		l.checked = l.next
	}
}

func (s *scan) notice(format string, args ...any) {
	if s.Notice != nil {
		s.Notice(fmt.Sprintf(format, args...))
	}
}
