package payments

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"
)

// transactionTimeout bounds a transaction with its wait for the locks. One that is older
// belongs to a process that is frozen or cut off, and the others end it.
const transactionTimeout = 15 * time.Second

// lock is held for a transaction, against all processes. They are taken in this order.
type lock int

const (
	// publishLock keeps the topic in the order of the outbox.
	publishLock lock = iota + 1
	// foldLock is for all else. An event can join two payments, so no narrower lock would do.
	foldLock
)

// link is one connection, on which transactions take turns. It is kept apart from the pool because
// a new connection may be to a database that has lost data, which has to be found out first.
type link struct {
	turn *semaphore.Weighted
	conn *sql.Conn
	// epoch is that of hookbus_topic when the tables were last found to have all that the topic has.
	epoch string
	// published is that of hookbus_topic when it was last read. It goes back only if the tables do.
	published int64
}

func newLink() *link { return &link{turn: semaphore.NewWeighted(1)} }

var errUnreviewed = errors.New("the tables have lost data, or the payments topic was replaced")

// use runs work in its turn, on tables that have all that the topic has. After an error, the next use connects afresh.
func (w *writer) use(ctx context.Context, l *link, work func() error) (err error) {
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.turn.Release(1)
	if l.conn == nil {
		err = w.connect(ctx, l)
	}
	if err == nil {
		err = work()
	}
	if err != nil {
		l.close()
	}
	return explain(err)
}

func (w *writer) connect(ctx context.Context, l *link) (err error) {
	limited, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	version, err := w.version(limited)
	if err == nil && version < len(migrations()) {
		err = w.migrate(ctx)
	}
	if err != nil {
		return err
	}
	if l.conn, err = w.pool.Conn(limited); err != nil {
		return err
	}
	return w.review(ctx, l)
}

func (l *link) close() {
	if l.conn != nil {
		_ = l.conn.Close() // The pool discards it if it is broken.
	}
	l.conn, l.epoch, l.published = nil, "", 0
}

// readCommitted overrides a server's default, as a step has to see what the last holder of its lock wrote.
var readCommitted = &sql.TxOptions{Isolation: sql.LevelReadCommitted}

// transact runs a step under some locks.
func (w *writer) transact(ctx context.Context, l *link, work step, locks ...lock) error {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	return w.transaction(ctx, l.conn, readCommitted, func(ctx context.Context, tx statements) error {
		for _, lock := range locks {
			if err := tx.take(ctx, lock); err != nil {
				return err
			}
		}
		return work(ctx, tx)
	})
}

func (s statements) take(ctx context.Context, lock lock) error {
	if s.lock == "" {
		return nil
	}
	return s.exec(ctx, s.lock, int32(lock))
}

// write is transact, for a step that relies on the last review.
func (w *writer) write(ctx context.Context, l *link, lock lock, work step) error {
	return w.transact(ctx, l, func(ctx context.Context, tx statements) error {
		var epoch string
		var published int64
		err := tx.query(ctx, func(row []string) error {
			parse(row, &epoch, &published)
			return nil
		}, "SELECT epoch, published FROM hookbus_topic")
		if err == nil && (epoch != l.epoch || published < l.published) {
			err = errUnreviewed
		}
		if err != nil {
			return err
		}
		l.published = published
		return work(ctx, tx)
	}, lock)
}
