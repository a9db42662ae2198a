package payments

import (
	"context"
	"strconv"
)

// A step takes so many entries from the outbox, or so many bytes, and folds so many payments to send again.
const (
	outboxEntries = 2000
	outboxBytes   = 4 << 20
	resendStep    = 500
)

// publishSome moves the oldest entries of the outbox to the topic. It reports whether more may be waiting.
func (w *writer) publishSome(ctx context.Context, l *link) (more bool, err error) {
	var entries []entry
	var last int64
	joined := true
	err = w.write(ctx, l, publishLock, func(ctx context.Context, tx statements) error {
		size := 0
		// Ids rise in the order of commits, as the fold lock is held. Starting from the last skips the index's dead entries.
		err := tx.query(ctx, func(row []string) (err error) {
			entries, size = append(entries, entry{row[1], row[2]}), size+len(row[2])
			if last, err = strconv.ParseInt(row[0], 10, 64); err == nil && (size > outboxBytes || len(entries) == outboxEntries) {
				more, err = true, errEnough
			}
			return err
		}, "SELECT id, key, value FROM hookbus_outbox WHERE id > $1 ORDER BY id LIMIT $2", l.published, outboxEntries)
		if err != nil || len(entries) == 0 {
			return err
		}
		landed, err := w.topic.publish(ctx, entries)
		if err != nil {
			return err
		}
		if joined, err = tx.advance(ctx, landed); err != nil {
			return err
		}
		if err := tx.exec(ctx, "UPDATE hookbus_topic SET published = $1", last); err != nil {
			return err
		}
		return tx.exec(ctx, "DELETE FROM hookbus_outbox WHERE id > $1 AND id <= $2", l.published, last)
	})
	if err != nil {
		return false, err
	}
	l.published = max(l.published, last)
	w.counts.published.Add(int64(len(entries)))
	if !joined { // The topic has records that nobody has accounted for.
		err = w.review(ctx, l)
	}
	return more, err
}

// resendAll has every payment published again, a step at a time.
func (s statements) resendAll(ctx context.Context) error {
	return s.exec(ctx, "UPDATE hookbus_topic SET resend_after = ''")
}

// resendSome puts some of the payments that have to be published again in the outbox. It reports whether there were any.
func (s statements) resendSome(ctx context.Context) (some bool, err error) {
	keys, err := s.texts(ctx, "SELECT key FROM hookbus_resend ORDER BY key LIMIT $1", resendStep)
	switch {
	case err != nil:
		return false, err
	case len(keys) > 0:
		err = s.exec(ctx, "DELETE FROM hookbus_resend WHERE key {in $1}", keys)
	default:
		keys, err = s.nextOfAll(ctx)
	}
	if err != nil || len(keys) == 0 {
		return false, err
	}
	_, err = s.settle(ctx, nil, keys)
	return true, err
}

// nextOfAll takes a step of resendAll, if that is under way.
func (s statements) nextOfAll(ctx context.Context) ([]string, error) {
	after, err := s.texts(ctx, "SELECT resend_after FROM hookbus_topic WHERE resend_after IS NOT NULL")
	if err != nil || len(after) == 0 {
		return nil, err
	}
	keys, err := s.texts(ctx, "SELECT key FROM payments WHERE key > $1 ORDER BY key LIMIT $2", after[0], resendStep)
	if err != nil {
		return nil, err
	}
	var last any // NULL ends it.
	if len(keys) > 0 {
		last = keys[len(keys)-1]
	}
	return keys, s.exec(ctx, "UPDATE hookbus_topic SET resend_after = $1", last)
}
