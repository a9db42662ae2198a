package bench

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	kafkago "github.com/segmentio/kafka-go"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/schema"
)

// Reading is how long one reader took over a topic.
type Reading struct {
	Reader  string        `json:"reader"`
	Records int64         `json:"records"`
	Took    time.Duration `json:"took_ns"`
	// PeakMemory is a command's, or the bridge's since it started.
	PeakMemory uint64 `json:"peak_memory_bytes,omitempty"`
}

// MeasureReaders fills the topics through the bridge to each size in turn, and
// times everything that reads them.
func (b *Bench) MeasureReaders(ctx context.Context, sizes []int64, report func(Reading)) error {
	w := workload{bodies: func() []body { // One payment in 25 is declined.
		declined := payments()[0]
		declined.text = bytes.ReplaceAll(declined.text, []byte("SUCCEEDED"), []byte("DECLINED"))
		return append(slices.Repeat(payments(), 24), declined)
	}}
	s, err := b.startStage(ctx, Hookbus, w)
	if err != nil {
		return err
	}
	defer s.close()
	l := newLoad(s, w, 64, 0)
	defer l.close()

	var group string
	for _, size := range sizes {
		if _, err := l.run(ctx, time.Hour, size); err != nil {
			return err
		}
		l.close() // The readers take longer than a connection may be idle.
		records, err := s.countRecords(ctx)
		if err = errors.Join(err, checkCount(records, l.distinct(), 1)); err != nil {
			return err
		}
		var peak uint64
		command := func(lines int64, args ...string) func() error {
			return func() (err error) {
				peak, err = s.runCommand(ctx, b.Hookbus, lines, args)
				return err
			}
		}
		id := resourceID(size / 2)
		group = rand.Text()
		for _, reader := range []struct {
			name string
			read func() error
		}{
			{"bare kafka-go reader", func() error { return s.readBare(ctx, records) }},
			{"consumer", func() error { return s.consume(ctx, records, nil) }},
			{"consumer with Redis", func() error { return s.consume(ctx, records, s.redis) }},
			{"trace", command(1, "trace", id, "--json")},
			{"trace --all", command(1, "trace", id, "--all", "--json")},
			{"tail", command(records, "tail", "--since", "earliest", "--follow=false")},
			{"tail --json", command(records, "tail", "--since", "earliest", "--follow=false", "--json")},
			{"replay", command(1, "replay", "--group", group, "--topic", s.paymentTopic(), "--to", "20s",
				"--execute", "--json", "--save", filepath.Join(s.dir, rand.Text()))},
			{"redeliver --subject", command(1, "redeliver", "--group", group, "--subject", id, "--json")},
			{"console: first screen", func() error { return s.openConsole(ctx) }},
			{"console: filter, first page", s.consoleFinds(ctx, "events?status=declined", 50)},
			{"console: filter, no match", s.consoleFinds(ctx, "events?status=unheard-of", 0)},
			{"console: one resource", s.consoleFinds(ctx, "search?id="+id, 1)},
			{"console: any id", s.consoleFinds(ctx, "search?related&id="+id, 1)},
		} {
			began := time.Now()
			peak = 0
			if err := reader.read(); err != nil {
				return fmt.Errorf("%s: %w", reader.name, err)
			}
			report(Reading{reader.name, records, time.Since(began), peak})
		}
		for _, searches := range []int{0, 100} {
			reading, err := s.deliverBesideSearches(ctx, l, searches)
			if err != nil {
				return fmt.Errorf("%d searches: %w", searches, err)
			}
			report(reading)
		}
	}
	reading, err := s.redeliverAll(ctx, b.Hookbus, group, l.distinct())
	if err == nil {
		report(reading)
	}
	return err
}

// redeliverAll doubles the topic, and so has to come last.
func (s *stage) redeliverAll(ctx context.Context, binary, group string, records int64) (Reading, error) {
	began := time.Now()
	peak, err := s.runCommand(ctx, binary, 1, []string{"redeliver", "--group", group, "--from", "earliest", "--execute", "--json"})
	reading := Reading{"redeliver all, --execute", records, time.Since(began), peak}
	if err != nil {
		return reading, err
	}
	doubled, err := s.countRecords(ctx)
	return reading, errors.Join(err, checkCount(doubled, records, 2))
}

func (s *stage) readBare(ctx context.Context, records int64) error {
	reader := kafkago.NewReader(kafkago.ReaderConfig{
		Brokers: s.kafka.Brokers, GroupID: rand.Text(), Topic: s.paymentTopic(), CommitInterval: time.Second, MaxWait: 100 * time.Millisecond,
	})
	defer reader.Close()
	for range records {
		message, err := reader.ReadMessage(ctx)
		if err == nil {
			_, err = schema.Decode(message.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) consume(parent context.Context, records int64, memory redis.UniversalClient) error {
	ctx, stop := context.WithCancel(parent)
	defer stop()
	var handled atomic.Int64
	config := consumer.Config{Brokers: s.kafka.Brokers, Group: rand.Text(), Topics: []string{s.paymentTopic()}, Redis: memory}
	return errors.Join(consumer.Run(ctx, config, func(context.Context, consumer.Event) error {
		if handled.Add(1) == records {
			stop()
		}
		return nil
	}), parent.Err())
}

type lineCounter int64

func (c *lineCounter) Write(text []byte) (int, error) {
	*c += lineCounter(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

// runCommand samples the peak from /proc, as a child's rusage starts from its parent's.
func (s *stage) runCommand(ctx context.Context, binary string, lines int64, args []string) (peak uint64, err error) {
	var printed lineCounter
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, append(args, "--config", s.configFile)...)
	cmd.Stdout, cmd.Stderr = &printed, &complaints
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case <-time.After(20 * time.Millisecond):
			_, now, _ := usage(cmd.Process.Pid) // It may just have ended.
			peak = max(peak, now)
		case err := <-ended:
			if err != nil || int64(printed) != lines {
				return 0, errors.Join(fmt.Errorf("it printed %d lines of %d: %s", printed, lines, &complaints), err)
			}
			return peak, nil
		}
	}
}
