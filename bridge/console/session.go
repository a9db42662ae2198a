package console

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/console/activity"
	"github.com/hookbus/hookbus/bridge/history/search"
	"github.com/hookbus/hookbus/bridge/internal/cached"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/redis"
	"github.com/hookbus/hookbus/bridge/topics"
)

// How long an answer from Kafka or Redis serves everyone who is watching.
const (
	groupsFor   = 5 * time.Second
	replicasFor = time.Second
)

// Deployment is the part of the configuration that the console uses.
type Deployment struct {
	// Revision is comparable, and changes whenever anything else does.
	Revision any
	// Enabled is false while nobody could open the console.
	Enabled   bool
	Endpoints bridge.Endpoints
	Topics    topics.Set
	Kafka     kafka.Connection
	Redis     redis.Options
	Namespace string
	// These are sync's. The Database has no URL where there is none.
	Database                 payments.DatabaseOptions
	Overdue                  time.Duration
	PaymentsTopic, SyncGroup string
}

// session is the console's connections and caches under one configuration.
type session struct {
	Deployment
	reader *read.Reader
	board  activity.Board

	search          *search.Engine
	groups          cached.Value[consumers]
	replicas, syncs cached.Value[[]activity.Replica]
	tables          tables

	tidied time.Time
	// postFailure is why the other replicas cannot see this one's figures.
	postFailure atomic.Pointer[error]
}

func newSession(d Deployment) (*session, error) {
	client, err := d.Redis.Client()
	if err != nil {
		return nil, err
	}
	reader, err := read.Open(d.Kafka, kafka.ConsoleID)
	if err != nil {
		_ = client.Close()
		return nil, err
	}
	reader.Missing = func(string) {} // The status names them.
	s := &session{
		Deployment: d, reader: reader, board: activity.NewBoard(client, d.Namespace, d.Topics.Quarantine(), d.Kafka.Brokers),
		search: search.New(reader, d.Topics),
	}
	s.groups.Load, s.groups.Lifetime = s.loadGroups, groupsFor
	for figure, board := range map[*cached.Value[[]activity.Replica]]activity.Board{&s.replicas: s.board, &s.syncs: s.board.OfSync()} {
		figure.Lifetime = replicasFor
		figure.Load = func(ctx context.Context, _ []activity.Replica) ([]activity.Replica, error) { return board.Read(ctx) }
	}
	s.tables.prepare(d.Database, d.Overdue)
	s.postFailure.Store(new(error))
	return s, nil
}

// post is for one goroutine.
func (s *session) post(ctx context.Context, self activity.Replica, counter *activity.Counter) {
	err := s.board.Post(ctx, self)
	if err == nil && !self.Stopped && time.Since(s.tidied) > activity.TidyEvery {
		s.tidied, err = time.Now(), s.board.Tidy(ctx, time.Now(), counter)
	}
	s.postFailure.Store(&err)
}

func (s *session) close() {
	s.reader.Close()
	s.tables.close()
	_ = s.board.Redis.Close() // Nothing is left to lose.
}
