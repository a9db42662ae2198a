package payments

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
)

const (
	// tendEvery is how soon a quiet process notices that the tables and the topic disagree.
	tendEvery = 5 * time.Second
	// repeatEvery is how often lasting trouble is logged.
	repeatEvery = 20 * time.Second
)

// Config describes a sync process.
type Config struct {
	Options
	Database DatabaseOptions
	Topic    Topic
	Parser   Parser
	Log      *slog.Logger

	Group          string
	SessionTimeout time.Duration
	// Read chooses the topics to read among a cluster's.
	Read func(cluster []string) ([]string, error)
	// TakeOver lets the process start on tables that belong to another payments topic, or another cluster's.
	TakeOver bool
}

// Sync is one member of sync's group.
type Sync struct {
	config     Config
	writer     *writer
	monitor    consumer.Monitor
	prepared   chan struct{}
	databaseUp atomic.Bool
	census     atomic.Pointer[Census]
	reading    atomic.Pointer[[]string]
}

// New returns a process that has not yet connected to anything. Close must follow.
func New(config Config) (*Sync, error) {
	database, err := Open(config.Database, true)
	if err != nil {
		return nil, err
	}
	writer, err := newWriter(database, config.Topic, config.Parser, config.Log)
	if err != nil {
		database.Close()
		return nil, err
	}
	writer.takeOver.Store(config.TakeOver)
	return &Sync{config: config, writer: writer, prepared: make(chan struct{})}, nil
}

// Close releases the connections.
func (s *Sync) Close() {
	s.writer.close()
	s.writer.Close()
}

// Prepared is closed once the tables exist, and have all that the topic has.
func (s *Sync) Prepared() <-chan struct{} { return s.prepared }

// Run works until ctx ends. It waits for Kafka and the database, and fails only
// for what needs a person. Once it has begun, the database cannot make it fail.
func (s *Sync) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer stop()
	tasks.Go(func() { s.watchDatabase(ctx) })

	if err := s.await(ctx, "preparing the tables and the topic", s.prepare); err != nil || ctx.Err() != nil {
		return err
	}
	tasks.Go(func() { s.keepTending(ctx) })
	tasks.Go(func() { s.keepCensus(ctx) })
	tasks.Go(func() { s.showProgress(ctx) })
	for ctx.Err() == nil {
		if err := s.read(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sync) prepare(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := s.writer.topic.provision(limited); err != nil {
		return err
	}
	if err := s.writer.use(ctx, s.writer.folding, func() error { return nil }); err != nil {
		return err
	}
	s.writer.takeOver.Store(false) // Two processes that kept it would take the tables from each other for ever.
	close(s.prepared)
	return nil
}

// await repeats a step until it succeeds or is refused. It returns nil once ctx has ended.
func (s *Sync) await(ctx context.Context, doing string, step func(context.Context) error) error {
	warning := rate.Sometimes{Interval: repeatEvery}
	for wait := (pause.Backoff{Next: 50 * time.Millisecond, Max: 2 * time.Second}); ; wait.Wait(ctx) {
		err := step(ctx)
		if err == nil || ctx.Err() != nil {
			return nil
		}
		mayPass := kafka.Temporary(err) || kafka.LoginRefused(err) && s.reading.Load() != nil // Those credentials have worked.
		if _, refused := errors.AsType[refusal](err); refused || !mayPass {
			return err
		}
		if wait.Next > time.Second/2 { // A topic that was just created takes a moment to show.
			warning.Do(func() { s.config.Log.Warn(doing, "error", err) })
		}
	}
}

// read is a member of the group until there are other topics to read.
func (s *Sync) read(ctx context.Context) error {
	var topics []string
	if err := s.await(ctx, "looking for the topics", func(ctx context.Context) (err error) {
		if topics, err = s.chooseTopics(ctx); err == nil && len(topics) == 0 {
			err = errors.New("the cluster has none that can hold payments; give the deployment's --config or HOOKBUS_KAFKA_TOPIC_PREFIX, or name a --topic")
		}
		return err
	}); err != nil || ctx.Err() != nil {
		return err
	}
	s.reading.Store(&topics)
	s.config.Log.Info("syncing", "group", s.config.Group, "topics", topics, "database", s.writer.Name, "to", s.config.Topic.Name)

	ctx, restart := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer restart()
	watching.Go(func() {
		for pause.For(ctx, tendEvery) {
			// A broker that has just started can list too few, and the library waits for a topic that is gone.
			if now, _ := s.chooseTopics(ctx); slices.ContainsFunc(now, func(topic string) bool { return !slices.Contains(topics, topic) }) {
				restart()
			}
		}
	})
	connection := s.config.Topic.Connection
	return consumer.Drain(ctx, consumer.Config{
		Brokers: connection.Brokers, TLS: connection.TLS, SASL: connection.SASL, Group: s.config.Group, Topics: topics,
		SessionTimeout: s.config.SessionTimeout, Logger: s.config.Log, Monitor: &s.monitor,
	}, s.writer)
}

func (s *Sync) chooseTopics(ctx context.Context) ([]string, error) {
	_, cluster, err := s.writer.topic.reader.Topics(ctx)
	if err != nil {
		return nil, err
	}
	topics, err := s.config.Read(cluster)
	if err == nil && slices.Contains(topics, s.config.Topic.Name) {
		err = errors.New("--topic: sync publishes to " + s.config.Topic.Name + "; name the topics of the providers' events")
	}
	if err != nil {
		return nil, refusal{err}
	}
	return topics, nil
}

func (s *Sync) keepTending(ctx context.Context) {
	warning := rate.Sometimes{Interval: repeatEvery}
	for ctx.Err() == nil {
		wait := tendEvery
		if err := s.writer.tend(ctx); err != nil && ctx.Err() == nil {
			if wait = time.Second; s.databaseUp.Load() { // Otherwise that has been said.
				warning.Do(func() { s.config.Log.Warn("comparing the tables with the topic", "error", err) })
			}
		}
		pause.For(ctx, wait)
	}
}

// watchDatabase says when the database goes and comes back, and frees the locks of processes that are stuck.
func (s *Sync) watchDatabase(ctx context.Context) {
	var warning *rate.Sometimes // It is nil while the database answers.
	for ctx.Err() == nil {
		limited, cancel := context.WithTimeout(ctx, connectTimeout)
		err := s.writer.exec(limited, cmp.Or(s.writer.evict, "SELECT 1"))
		cancel()
		switch s.databaseUp.Store(err == nil); {
		case err == nil && warning != nil:
			s.config.Log.Info("the database answers again", "database", s.writer.Name)
			warning = nil
		case err != nil && ctx.Err() == nil:
			warning = cmp.Or(warning, &rate.Sometimes{Interval: repeatEvery})
			warning.Do(func() {
				s.config.Log.Error("the database does not answer; events wait in Kafka", "database", s.writer.Name, "error", err)
			})
		}
		pause.For(ctx, time.Second)
	}
}

// showProgress logs how the process is getting on while it is far behind, as on its first run.
func (s *Sync) showProgress(ctx context.Context) {
	const usual = 1000
	progress := newProgress(s.config.Log, "catching up")
	for pause.For(ctx, time.Second) {
		if status := s.monitor.Status(); status.Lag > usual {
			progress.report(status.Lag)
		} else if status.Ready {
			progress.report(0)
		}
	}
}
